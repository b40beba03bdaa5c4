import json


def test_a_batch_answers_each_line_in_order(user):
    lines = [
        {"text": "one two\nthree", "cursor": [0, 4], "keys": "cw世<Esc>j"},
        {"text": "one", "cursor": [9, 9], "keys": "yyd"},
    ]
    assert user.batch("keys", lines=lines) == [
        {"text": "one 世\nthree", "cursor": [1, 4], "register": "two"},
        {"text": "one", "cursor": [0, 2], "register": "one\n"},
    ]


def test_a_bad_line_gets_an_error_and_the_rest_are_answered(user):
    good = {"text": "ab", "keys": "x"}
    lines = [{"text": "ab"}, {**good, "cursor": [0]}, {**good, "cursor": [0, "1"]}, good]
    done = user.run("keys", "--batch", stdin="\n".join(map(json.dumps, lines)), check=False)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert [list(answer) for answer in answers[:3]] == [["error"]] * 3
    assert answers[3]["text"] == "b"


def test_keys_filter_standard_input(user):
    assert user.run("keys", "ddp", stdin="one\ntwo\n").stdout == "two\none\n"
