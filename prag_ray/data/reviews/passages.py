"""Cuts a review into passages (sentences) that keep their offsets."""

import html
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sentencex

_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s<>]+))*\s*/?"""
_BLOCK = (
    "br|p|div|li|ul|ol|dl|dt|dd|blockquote|h[1-6]|hr|table|tbody|thead|tr|td|th|pre|section|article"
    "|img|figure|figcaption|center|html|body"
)
_STYLE = "a|b|i|u|em|strong|span|font|small|big|sub|sup|mark|abbr|cite|code|q|ins|tt|wbr|o:p"
_BREAK = re.compile(
    r"[\n\r\u2028\u2029]+|(?s:<(script|style)\b[^<]{0,5000}</\1>|<!--.{0,2000}?-->)"
    rf"|(?:<|&lt;)/?(?:{_BLOCK}){_ATTRIBUTES}(?:>|&gt;)|\[\[VIDEOID:\w+\]\]"
    r"|\[/?(?:\*|list|olist|h[1-3]|hr|table|tr|td|th|center)\]",
    re.I,
)
_INLINE = re.compile(
    rf"(?:<|&lt;)/?(?:{_STYLE}){_ATTRIBUTES}(?:>|&gt;)"
    r"|\[/?(?:b|i|u|(?:color|size|font)(?:=[^\]]{1,30})?)\]",
    re.I,
)
_BOLD = re.compile(r"(?<![\w*])\*\*(\w[^*\n]{0,300})\*\*(?![\w*])")  # Markdown, but no starred oath
_ENTITY = re.compile(r"&(?:amp;)*(#?\w+;)")
_BULLET = re.compile(r"\s*(?:[-+*•>·]+\s*(?=[^\W\d])|[-+*•>·]+\s+|\d\d?[.)]\s+)?")
_MORE = re.compile(r"(?:READ MORE|(?:(?<=\.\.\.)|(?<=…)) ?(?:(?:Read|Show|See) [mM]|M)ore)\Z")

_FIRST_TAG = r"</?(?:br|p|div|li|ul|ol)\s*/?>|\[/?(?:\*|list|olist|h[1-3]|hr|table|tr|td|th)\]"
_FIRST_BREAK = re.compile(rf"[\n\r\u2028\u2029]+|{_FIRST_TAG}", re.I)
_FIRST_INLINE = re.compile(r"</?(?:b|i|u|em|strong|span)>|\[/?(?:b|i|u)\]", re.I)
_NOT_PLAIN = r"[^ -~‘’“”–—…]|[<\[&]|  |^ | $"


def spans(text: str, suffixes: Sequence[str] = ()) -> list[tuple[int, int]]:
    """The `start, end` of each passage that holds a letter or digit.

    List bullets, the tags around a sentence, and a scraper's suffix are left out.
    """
    for suffix in suffixes:
        text = text.removesuffix(suffix)
    text, found = _MORE.sub("", text), []
    breaks = [0, *(edge for match in _BREAK.finditer(text) for edge in match.span()), len(text)]
    for start, end in zip(breaks[::2], breaks[1::2], strict=True):
        shown, places = _without_tags(text, start, end)
        bullet = None if _BOLD.match(shown) else _BULLET.match(shown)
        at = bullet.end() if bullet else 0
        for sentence in sentencex.segment("en", shown[at:]):
            sentence = sentence.strip()
            if any(character.isalnum() for character in sentence):
                at = shown.index(sentence, at)
                found.append((places[at], places[(at := at + len(sentence)) - 1] + 1))
    return found


def readable(quote: str) -> str:
    """A passage as people and models should see it: no entities, styling or odd spacing."""
    plain = _BOLD.sub(r"\1", _INLINE.sub("", quote))
    return " ".join(_BREAK.sub(" ", decoded(plain)).split())


def without_seams(quote: str) -> str:
    """Of the same length, with letters in place of tags, whose punctuation parts no clauses."""
    return _INLINE.sub(lambda tag: "x" * len(tag[0]), quote)


def hashed_form(text: str) -> str:
    """What ids and erasures are hashed from. They are stored, so this never changes."""
    text = decoded(_FIRST_INLINE.sub("", text) if "<" in text or "[" in text else text)
    if "<" in text or "[" in text:  # `split` finds the other breaks
        text = _FIRST_BREAK.sub(" ", text)
    return " ".join(text.split()).casefold()


def hashed_forms(texts: pa.Array) -> list[bytes]:
    """The same in UTF-8. Arrow does the texts in which only the case and line breaks change."""
    forms = pc.replace_substring(pc.ascii_lower(texts), "\n\n", " ")
    forms = pc.replace_substring(forms, "\n", " ")
    odd = np.flatnonzero(np.asarray(pc.match_substring_regex(forms, _NOT_PLAIN), bool))
    found = forms.cast(pa.large_binary()).to_numpy(zero_copy_only=False).tolist()
    for n, text in zip(odd.tolist(), texts.take(odd).to_pylist(), strict=True):
        found[n] = hashed_form(text).encode()
    return found


def decoded(text: str) -> str:
    """With HTML entities as their characters."""
    return _ENTITY.sub(lambda match: html.unescape(f"&{match[1]}"), text) if "&" in text else text


def _without_tags(text: str, start: int, end: int) -> tuple[str, Sequence[int]]:
    """Part of the text, and where each of its characters stood."""
    if not (tags := [edge for tag in _INLINE.finditer(text, start, end) for edge in tag.span()]):
        return text[start:end], range(start, end)
    edges = [start, *tags, end]
    places = [n for piece in map(range, edges[::2], edges[1::2]) for n in piece]
    return "".join(text[n] for n in places), places
