"""Other tools' vector files: word2vec, GloVe and fastText."""
