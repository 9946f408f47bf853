"""What comparing and counting words needs to know of scripts."""

#: For a pattern's character class: Thai, kana and Han, which are written without spaces between words.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
