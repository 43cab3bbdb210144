import re
from random import Random

import pytest
from bidi import get_display

from render.text.bidi import get_bidi_class, order_runs

PUNCTUATED_LEFT_TO_RIGHT_WORDS = re.compile(r"b[^אع ]* [^אع]*[b2٤][%$]*[,.:/!]")


def reorder_text(text, is_right_to_left):
    runs = order_runs("".join(map(get_bidi_class, text)), is_right_to_left)
    mirrored = text.translate(str.maketrans("()[]", ")(]["))
    return "".join(mirrored[start:end][::-1] if is_reversed else text[start:end] for start, end, is_reversed in runs)


@pytest.mark.parametrize("is_right_to_left", [False, True])
def test_order_runs_agrees_with_reference_implementation(is_right_to_left):
    rng = Random(0)
    tokens = ["ab", "אב", "عر", "12", "٣٤", " ", " ", " ", *"-+%$,.:/!()[]"]
    for _ in range(3000):
        parts = rng.choices(tokens, k=rng.randint(1, 10))
        text = "".join(parts).strip()
        if is_right_to_left and PUNCTUATED_LEFT_TO_RIGHT_WORDS.search(text):
            continue
        if text and sum(part.isdigit() for part in parts) < 3:
            assert reorder_text(text, is_right_to_left) == get_display(text, base_dir="LR"[is_right_to_left]), text


@pytest.mark.parametrize("number", ["+966 11 234 5678", "2024-03-09", "1,234.50", "09/03/2024"])
def test_order_runs_keeps_grouped_digits_in_order(number):
    assert reorder_text(f"رقم {number} فقط", True) == f"طقف {number} مقر"


@pytest.mark.parametrize(("classes", "expected_end"), [("RR LL EC RR", 8), ("RR LLC RR", 5)])
def test_order_runs_attaches_punctuation_only_to_runs_of_several_words(classes, expected_end):
    assert (3, expected_end, False) in order_runs(classes, True)
