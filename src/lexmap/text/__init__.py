"""The analyser: sentences, tokens, case, stop words and stems."""
