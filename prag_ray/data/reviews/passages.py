"""Cuts a review into passages (sentences) that keep their offsets."""

import html
import re

import sentencex

_TAG = r"</?(?:br|p|div|li|ul|ol)\s*/?>|\[/?(?:\*|list|olist|h[1-3]|hr|table|tr|td|th)\]"
_BREAK = re.compile(rf"[\n\r\u2028\u2029]+|{_TAG}", re.I)
_INLINE = re.compile(r"</?(?:b|i|u|em|strong|span)>|\[/?(?:b|i|u)\]", re.I)
_ENTITY = re.compile(r"&(?:amp;)*(#?\w+;)")
_BULLET = re.compile(r"\s*(?:[-+*•>·]+\s*(?=[^\W\d])|[-+*•>·]+\s+|\d\d?[.)]\s+)?")


def spans(text: str) -> list[tuple[int, int]]:
    """The `start, end` of each passage that holds a letter or digit, without list bullets."""
    found = []
    breaks = [0, *(edge for match in _BREAK.finditer(text) for edge in match.span()), len(text)]
    for start, end in zip(breaks[::2], breaks[1::2], strict=True):
        if bullet := _BULLET.match(text, start, end):
            start = bullet.end()
        for sentence in sentencex.segment("en", text[start:end]):
            sentence = sentence.strip()
            if any(character.isalnum() for character in sentence):
                start = text.index(sentence, start)
                found.append((start, start := start + len(sentence)))
    return found


def readable(quote: str) -> str:
    """A passage as people and models should see it: no entities, styling or odd spacing."""
    return " ".join(_BREAK.sub(" ", decoded(_INLINE.sub("", quote))).split())


def decoded(text: str) -> str:
    """With HTML entities as their characters."""
    return _ENTITY.sub(lambda match: html.unescape(f"&{match[1]}"), text)
