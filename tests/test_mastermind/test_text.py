import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoplay import EvoplayError
from mastermind import History, Rules, Turn
from mastermind.commands.assisting import read_history
from mastermind.text.history_file import parse_turn
from mastermind.text.notation import Alphabet, format_turn
from tests.test_mastermind.helpers import any_rules, codes, naive_score

RULES = Rules(4, 12)
UNREADABLE = ["0123", "0123 XO", "0123 x2", "1. 0123 ?", "1 0123 two", "0 1 2 3 ??", "012 xx"]


def read(text):
    return read_history(text, 4, 12, True, "digits")[2]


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
        *(f"012b {said}" for said in ["1A2B", "2B 1A", "1B2C", "2c1b", "2w 1b", "A1B2", "1R2W"]),
        *(f"012b {said}" for said in ["BWW", "wbw", "B W W", "BWW-", "●○○·", "⚫⚪⚪", "(BCC)"]),
        "012b: 2 cows and 1 bull",
        "012b,BWW",
        "0 1 2 b BWW",
        "0 1 2 b: B W W",
        "0 1 2 b --> B,W,W",
        "０１２ｂ　１Ａ２Ｂ",  # noqa: RUF001
        "Notes on 1A2B\nBulls and cows\nGuess and answer\n012b 1A2B",
        "turn,guess,feedback\n1,012b,BWW",
        "guess,exact,misplaced\n012b,1.00E+00,2e+00",
        "guess,B,A\n012b,2,1",
        "guess W B\n012b 2 1",
        "try,cows,bulls\n012b,2,1",
        "0213\n012b 1A2B",  # The secret.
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
        ("red red red red 1 1", "line 1: .*--alphabet colors"),
        ("0123 4 0\n0123 4 0", "line 2: .*already won"),
        (",1,2\n0123,1,2", "line 1: "),
        ("#VALUE!,1,2\n0123,1,2", "line 1: "),
        ("Dear diary", "line 1: "),
        *((f"{line}\n4567 0 1", "line 1: .*put # before") for line in UNREADABLE),
        ("0123 2B", "line 1: .*not an answer"),
        ("0123 1A2A", "line 1: .*not an answer"),
        ("0 1 2 b B", "line 1: .*not a guess and its answer"),
        ("0,1,2,b,B", "line 1: .*not a guess and its answer"),
        ("0123 BBBW", "line 1: .*impossible"),
        ("0123 1 1\n" * 2000, "at most 1,000 turns"),
        ("0 " * 9999, "line 1: .*at most 400"),
    ],
)
def test_a_faulty_line_is_named(text, message):
    with pytest.raises(EvoplayError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        *((nothing, (0, 0)) for nothing in ["-", "----", "····", "none", "0A0B"]),
        *((two, (2, 0)) for two in ["2A", "BB", "2 bulls"]),
        *((two, (0, 2)) for two in ["2w", "WW", "2 cows"]),
    ],
)
def test_an_answer_with_pegs_of_one_kind_or_none(text, answer):
    expected = [((0, 1, 2, 3), answer)]
    assert read(f"0123 {text}") == read(f"0123 --> {text}") == expected
    assert list(History(RULES, [("0123", text)])) == expected


def test_damaged_notes_give_nothing_but_our_own_errors():
    generator = random.Random(18)
    samples = [path.read_text() for path in sorted(Path(__file__).parent.glob("data/*.txt"))]
    samples += ["turn;guess;exact;misplaced\n1;0123;1;2\n", "654321\n045894 --> <+0,-2> # ●\n"]
    pieces = [*"019abBW●·-,;:|\t\r\n \"'()<>#²٣İß\0\u2028ﷺ", "-->", "9" * 500, "guess", "none"]
    outcomes = set()
    for _ in range(3000):
        text = list(generator.choice(samples))
        for _ in range(generator.randint(1, 5)):
            start = generator.randrange(len(text) + 1)
            text[start : start + generator.randrange(4)] = generator.choices(pieces, k=start % 3)
        alphabet = generator.choice([None, None, "1-6", "R,G,B,Y", "colors"])
        try:
            rules, _, turns, _ = read_history("".join(text), None, None, True, alphabet)
            outcomes.add(len(History(rules, turns)))
        except EvoplayError:
            outcomes.add("refused")
    assert outcomes >= {1, 2, 3, 4, "refused"}


@pytest.mark.parametrize("name", ["", "R,r", "6-1", "<b>,x", "1-6"])
def test_an_unusable_alphabet_is_refused(name):
    with pytest.raises(EvoplayError, match="alphabet"):
        Alphabet.of(RULES, name)


@pytest.mark.parametrize(
    "text",
    [
        "1 0123 0 2\n2 4511 1 0",
        "1,0123,0,2\n2,4511,1,0",
        "7\t0 1 2 3\t0\t2\n8\t4 5 1 1\t1\t0",
        "(1) 0123 0A2B\n(2) 4511 1A0B",
        "Try 1 - 0123 - 0 2\nTry 2 - 4511 - 1 0",
        "Round #1: 0123 WW\nRound #2: 4511 B",
        "Guess 1: 0123 0 black 2 white\nGuess 2: 4511 1 black 0 white",
        "#1 0123 0 2\n#2 4511 1 0",
        "| 1 | 0123 | 0 | 2 |\n| 2 | 4511 | 1 | 0 |",
        "| # | **Guess** | Cows | Bulls |\n|--|--|--|--|\n"
        "| 1 | `0123` | 2 | 0 |\n| 2 | 4511 | 0 | 1 |",
        "#1 2 3 4 0 0\n0123 0 2\n4511 1 0",
        "Game #2 (4/6)\nPuzzle #3, 2024-05-01\n0123 0 2\n4511 1 0",
        "# guess exact misplaced\n0123 0 2\n4511 --> 1 0",
        '"1"\t"0123"\t"0"\t"2"\n"2"\t"4511"\t"1"\t"0"',
        "Turn | Attempt | White | Red\n1 | 0123 | 2 | 0\n2 | 4511 | 0 | 1",
        "Guess #|Guess|White|Black\n1|0123|2|0\n2|4511|0|1",
        "#\tguess\tcows\tbulls\n1\t0123\t2\t0\n2\t4511\t0\t1",
        "# guess misplaced exact\n0123 2 0\n4511 0 1",
        "# guess, then exact and misplaced\n0123 --> 0 2\n4511 --> 1 0",
    ],
)
def test_numbers_and_labels_round_the_turns_are_no_pegs(text):
    turns = read_history(text, None, 6, True, "digits")[2]
    assert turns == [((0, 1, 2, 3), (0, 2)), ((4, 5, 1, 1), (1, 0))]


def test_numbers_that_may_be_pegs_are_never_guessed():
    text = "1 0 1 2 3 0 2\n2 4 5 1 1 1 0"
    with pytest.raises(EvoplayError, match="--pegs"):
        read_history(text, None, 6, True, "digits")
    for pegs in 4, 5:
        assert read_history(text, pegs, 6, True, "digits")[2][0].guess == (1, 0, 1, 2, 3)[-pegs:]


@pytest.mark.parametrize(
    "text",
    [
        "0123 1\n4511 0",
        "0 1 2 3 1\n4 5 1 1 0",
        "Game 2\nPuzzle 185\n\n0123 ;1 correct\n4511 ;0 correct",
        "1. 0123 --> 1\n2. 4511 --> 0",
        "1\t0123\t1\n2\t4511\t0",
        "0123 1 2\n4511 1w 0b",
        "correct,guess\n1,0123\n0,4511",
        "0123 <+1,-2>\n4511 <+0,-1>",
    ],
)
def test_an_answer_of_exact_pegs_is_one_number(text):
    turns = read_history(text, None, 6, True, "digits", "exact")[2]
    assert turns == [((0, 1, 2, 3), (1, 0)), ((4, 5, 1, 1), (0, 0))]


@pytest.mark.parametrize("text", ["0123 1\n4511 0", "0123 --> 1", "0123 ;2 correct"])
def test_one_number_in_the_ordinary_game_points_to_the_variant(text):
    with pytest.raises(EvoplayError, match="--feedback exact"):
        read(text)


@pytest.mark.parametrize(
    "heading",
    [
        "# | Guess | Cows | Bulls | Note",
        "Turn | Number | Cows | Bulls",
        "| Turn | # White | # Black |",
    ],
)
def test_a_heading_that_is_not_understood_never_swaps_the_numbers(heading):
    with pytest.raises(EvoplayError, match="line 1: this heading puts the misplaced"):
        read(f"{heading}\n1 | 0123 | 2 | 0\n2 | 4501 | 1 | 0")


def test_a_guess_in_letters_is_no_label_and_a_comment_no_turn():
    turns = read_history("WORD 1 bull 2 cows", None, None, True, "A-Z")[2]
    assert turns == [((22, 14, 17, 3), (1, 2))]
    assert read("#1 try of the day") == []
