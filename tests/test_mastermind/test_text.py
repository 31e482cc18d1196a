import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoplay import EvoplayError
from mastermind import Rules, Turn
from mastermind.text.history_file import parse_turn, parse_turns, turn_lines
from mastermind.text.notation import Alphabet, format_turn
from tests.test_mastermind.helpers import any_rules, codes, naive_score

RULES = Rules(4, 12)
DIGITS = Alphabet.of(RULES)


def read(text):
    return parse_turns(turn_lines(text)[1], RULES, DIGITS)


@pytest.mark.parametrize(
    ("alphabet", "text"),
    [
        ("digits", "012B"),
        ("digits", "0, 1, 2, 11"),
        ("digits", "[0 1 2 b]"),
        ("1-12", "1 2 3 12"),
        ("letters", "abcl"),
        ("colors", "White black,GREEN  grey"),
    ],
)
def test_a_code_as_symbols_numbers_or_names(alphabet, text):
    assert Alphabet.of(RULES, alphabet).parse_for(RULES, text) == (0, 1, 2, 11)


@given(st.data(), any_rules(), st.sampled_from(["digits", "1-36"]))
def test_a_printed_turn_reads_back(data, rules, name):
    alphabet, guess = Alphabet.of(rules, name), data.draw(codes(rules))
    turn = Turn(guess, rules.check_answer(naive_score(data.draw(codes(rules)), guess)))
    assert parse_turn(format_turn(turn, alphabet), rules, alphabet) == turn


@pytest.mark.parametrize(
    "text",
    [
        "012b --> <+1,-2>",
        "012B→< +1 , −2 >",
        "  3. 012b -> (1, 2)  # a comment",
        "012b <+1,-2>",
        "012b: +1 -2",
        "012b 1 2",
        "0 1 2 11 1 2",
        "012b\t1\t2",
        "012b 1b 2w",
        "Misplaced,Note,Guess,Exact\n2,hm,012b,1",
        "012b --> <+1,-2> not sure",
        "012b --> 1 exact, 2 misplaced",
        'guess;exact;misplaced\n"012b";"1";"2";\n;;\n',
        "My game\n\nab01\n-----\n012b --> <+1,-2>\n",
    ],
)
def test_a_history_as_people_write_it(text):
    assert read(text) == [((0, 1, 2, 11), (1, 2))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0123 1 1\n\n0123", "line 3: .*not a guess and its answer"),
        ("0123 --> 2", "line 1: .*not an answer"),
        ("0123 <+1>\n0123 1 1", "line 1: "),
        ("0123 --> <+3,-1>", "line 1: .*impossible"),
        ("123 --> <+1,-1>", "line 1: .*3 pegs, not 4"),
        ("012z 1 1", "line 1: .*not one of the 12 colours"),
        ("red red red red 1 1", "line 1: .*alphabet `colors`"),
        ("0123 4 0\n0123 4 0", "line 2: .*already won"),
        (",1,2\n0123,1,2", "line 1: "),
        ("#VALUE!,1,2\n0123,1,2", "line 1: "),
        ("Dear diary", "line 1: "),
        ("0 " * 9999, "line 1: .*at most 400"),
    ],
)
def test_a_faulty_line_is_named(text, message):
    with pytest.raises(EvoplayError, match=message):
        read(text)


@pytest.mark.parametrize("name", ["", "R,r", "6-1", "<b>,x", "1-6"])
def test_an_unusable_alphabet_is_refused(name):
    with pytest.raises(EvoplayError, match="alphabet"):
        Alphabet.of(RULES, name)
