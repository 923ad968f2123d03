"""All the passes, for each page of a stretch of XML."""

from typing import Any

import numpy as np

from lexmap.kernels.jit import hot_kernel
from lexmap.kernels.wiki.lines import write_prose
from lexmap.kernels.wiki.names import PREFIX, QUALIFIER, Rules, meaning
from lexmap.kernels.wiki.output import (
    LINK_SPAN,
    REDIRECT_SPAN,
    TITLE_SPAN,
    Output,
    add_labelled,
    add_target,
    rewind,
)
from lexmap.kernels.wiki.pages import unescape
from lexmap.kernels.wiki.scan import Pointer, at, pointer, routine, skip_over, skip_to
from lexmap.kernels.wiki.tags import strip_tags
from lexmap.kernels.wiki.templates import MOST_ARGUMENTS, expand_templates

ARTICLE_PAGE, LIST_PAGE, EMPTY_PAGE, REDIRECT_PAGE, DISAMBIGUATION_PAGE, OTHER_PAGE = range(6)
"""A LIST_PAGE is one paragraph and a list, as an unmarked disambiguation page is."""
MOST_PROSE_OF_A_DISAMBIGUATION = 4000
"""What marks such a page on one wiki may be a hatnote on another."""
BOUNDS_SIZE = 2 * MOST_ARGUMENTS


@routine
def _is_main(xml: Pointer, page: Any, title: Pointer, rules: Rules) -> bool:
    """Old dumps have no `ns`, and only there does the title decide."""
    if page.namespace:
        return at(xml, skip_over(xml, page.namespace, " \r\n"), "0")
    colon = skip_to(title, 0, ":")
    return not (title[colon] and meaning(rules, PREFIX, title, 0, colon))


@routine
def _is_titled_disambiguation(title: Pointer, size: int, rules: Rules) -> bool:
    bracket = skip_to(title, 0, "(")
    return bracket < size and meaning(rules, QUALIFIER, title, bracket + 1, size - 1) > 0


@routine
def _redirect_target(text: Pointer) -> int:
    """Where the target of `#REDIRECT [[...]]` starts, in any language, or zero."""
    i = skip_over(text, 0, " \n")
    is_english = at(text, i, "#redirect") or at(text, i, "#Redirect")
    word_end = i + 9 if is_english else skip_over(text, i + 1, "A-Z\x80-\xff")
    link = skip_over(text, word_end, " :")
    return link + 2 if at(text, i, "#") and word_end > i + 5 and at(text, link, "[[") else 0


@routine
def _add_redirect(xml: Pointer, page: Any, text: Pointer, out: Output, rules: Rules) -> bool:
    if page.redirect:
        end = page.redirect
        while xml[end] and xml[end] != xml[page.redirect - 1] and not at(xml, end, "<"):
            end += 1
        add_target(out, REDIRECT_SPAN, -1, xml, page.redirect, end, rules)
        return True
    target = _redirect_target(text)
    if target:
        add_target(out, REDIRECT_SPAN, -1, text, target, skip_to(text, target, "|]\n"), rules)
    return target > 0


@routine
def _is_only_a_list(out: Output, start: int, title_span: int) -> bool:
    """Whether the only paragraph is the first line, has no link, and ends with a colon."""
    out.text[out.state.size] = 0
    end = skip_to(out.text, start, "\n")
    for row in range(title_span + 1, out.state.spans + 1):
        if out.spans[4 * row] == LINK_SPAN:
            is_led_in = at(out.text, end - 1, ":") or at(out.text, end - 2, "\xbc\x9a")
            return out.state.paragraphs == 1 and out.spans[4 * row + 1] > end and is_led_in
    return False


@hot_kernel
def read_articles(
    data: np.ndarray,
    pages: np.ndarray,
    tables: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    output: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    results: np.ndarray,
) -> None:
    """Each page gets a result of its kind, the end of its text, its last span and its prose bytes.

    Only pages of the main namespace have spans, the first of which is the title.
    """
    xml, result = pointer(data), pointer(results)
    slots, keys, meanings, capitals = tables
    rules = Rules(
        pointer(slots), slots.size - 1, pointer(keys), pointer(meanings), pointer(capitals)
    )
    one, other = pointer(scratch[0]), pointer(scratch[1])
    out = Output(output[0][0], pointer(output[1]), pointer(output[2]), pointer(output[3]))
    state = out.state
    for number in range(pages.size):
        page, kind, start = pages[number], OTHER_PAGE, state.size
        size = unescape(xml, page.title, one, rules) if page.title else 0
        if size and _is_main(xml, page, one, rules):
            add_labelled(out, TITLE_SPAN, -1, one, 0, size)
            title_span = state.spans
            is_disambiguation = _is_titled_disambiguation(one, size, rules)
            one[0] = 0
            if page.text:
                unescape(xml, page.text, one, rules)
            if _add_redirect(xml, page, one, out, rules):
                kind = REDIRECT_PAGE
            else:
                strip_tags(one, other, rules)
                expand_templates(other, one, pointer(scratch[2]), pointer(scratch[3]), rules)
                write_prose(one, out, rules)
                kind = LIST_PAGE if _is_only_a_list(out, start, title_span) else ARTICLE_PAGE
                is_short = state.page_prose_bytes <= MOST_PROSE_OF_A_DISAMBIGUATION
                if is_disambiguation or (state.is_disambiguation and is_short):
                    kind = DISAMBIGUATION_PAGE
                    rewind(out, start)
                elif state.size == start:
                    kind = EMPTY_PAGE
        result[4 * number], result[4 * number + 1] = kind, state.size
        result[4 * number + 2], result[4 * number + 3] = state.spans, state.page_prose_bytes
