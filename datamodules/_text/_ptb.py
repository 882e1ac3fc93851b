"""Penn Treebank tokenisation."""


def ptb_tokenise(sentence: str) -> str:
    from nltk.tokenize import NLTKWordTokenizer

    return " ".join(NLTKWordTokenizer().tokenize(sentence))
