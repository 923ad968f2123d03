"""Generated text whose right neighbours are known: each document keeps to one theme."""

import numpy as np

THEMES = {
    theme: words.split()
    for theme, words in {
        "kitchen": "flour butter sugar oven dough bake whisk pastry crème recipe",
        "sky": "planet orbit comet galaxy telescope moon nebula eclipse star gravity",
        "music": "violin melody chord rhythm piano tempo chorus flute harmony concert",
        "sea": "whale harbour anchor coral sailor wave tide lagoon dolphin vessel",
    }.items()
}
TOPICS = {
    "Puff pastry": "kitchen",
    "Sour dough": "kitchen",
    "Solar eclipse": "sky",
    "Dwarf planet": "sky",
    "Grand piano": "music",
    "Folk melody": "music",
    "Blue whale": "sea",
    "Spring tide": "sea",
}
THEME_OF = {
    **{word: theme for theme, words in THEMES.items() for word in words},
    **{word: theme for topic, theme in TOPICS.items() for word in topic.lower().split()},
    **TOPICS,
}
FILLERS = ["the", "a", "of", "and", "with", "is", "in"]


def themed_texts(documents=80, sentences=12, seed=0):
    random = np.random.default_rng(seed)
    for number in range(documents):
        theme = list(THEMES)[number % len(THEMES)]
        phrases = [topic.lower() for topic, home in TOPICS.items() if home == theme]
        strays = [word for words in THEMES.values() for word in words]
        choices = (THEMES[theme] * 2 + FILLERS + phrases) * 12 + strays
        yield " ".join(
            " ".join(random.choice(choices, 9)).capitalize() + "." for _ in range(sentences)
        )


def share_in_theme(model, keys, k, **options):
    """Of the keys' nearest, the share that has the same theme."""
    return np.mean(
        [
            THEME_OF.get(neighbour.key) == THEME_OF[key]
            for key in keys
            for neighbour in model.similar(key, k=k, **options)
        ]
    )
