"""Record what real Vim does with keys, for the tests to hold the editor to.

python -m tests.editor.record_vim               # record vim_cases.jsonl again
python -m tests.editor.record_vim SEED COUNT    # compare with Vim on random cases
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from shannon.cli.commands.keys import answer

CASES = Path(__file__).with_name("vim_cases.jsonl")
OPTIONS = (
    "encoding=utf-8 expandtab shiftwidth=4 nojoinspaces startofline nowrap nrformats=bin,hex "
    "backspace=indent,eol,start formatoptions= textwidth=79 comments= nomore noshowmode noesckeys "
    "cmdheight=10 shortmess+=s belloff=all report=999 operatorfunc=Drop"
)
VIM = "vim -u NONE -i NONE -N -n -Z -m -T dumb --not-a-term -S driver.vim"
# Vim cannot forget what "." repeats, so g@l stands in for nothing and drops a case that runs it.
DRIVER = r"""
let [g:cases, g:answers] = [json_decode(join(readfile('in.json'))), []]
function Drop(...)
  let g:valid = 0
endfunction
function Start()
  if len(g:answers) == len(g:cases)
    call writefile([json_encode(g:answers)], 'out.json') | qall!
  endif
  let [lines, row, byte, keys] = g:cases[len(g:answers)]
  enew! | setlocal buftype=nofile bufhidden=wipe undolevels=-1
  call setline(1, lines) | setlocal undolevels=1000 | clearjumps
  for name in split('abcdefghijklmnopqrstuvwxyz0123456789-"', '\zs')
    call setreg(name, [])
  endfor
  let g:valid = 1
  call setcharsearch({'char': ''}) | call setpos("''", [0, 1, 1, 0]) | call cursor(row, byte)
  call feedkeys(eval('"' . escape(keys, '\"<') . '"') . "\<Ignore>\<Cmd>call Finish()\r", 't')
endfunction
function Finish()
  let cursor = [line('.') - 1, strchars(strpart(getline('.'), 0, col('.') - 1))]
  let answer = {'text': join(getline(1, '$'), "\n"), 'cursor': cursor, 'register': getreg('"')}
  call add(g:answers, g:valid && mode(1) ==# 'n' && reg_recording() ==# '' ? answer : v:null)
  let stop = reg_recording() ==# '' ? '' : 'q'
  call feedkeys("\e" . stop . "g@l\<Cmd>s/@@never@@//e | let @/ = '' | call Start()\r", 't')
endfunction
call feedkeys("g@l\<Cmd>call Start()\r", 't')
"""
TEXTS = [
    "Fix a.py, then (and only then) ship. It is late!  Go.\n\nAsk me first.\n  Why?",
    'def load(path, mode="r"):\n    with open(path) as f:\n        return f.read()\n\nx = 0x1f',
    "if (a[i] > 0 && ok(b, c)) {\n\tsum += a[i];\n\tlog('sum',\t-7);\n} else {\n\treturn {};\n}",
    '请修复 login() 的错误。\n日本語のテキスト and English\nab 🙂🙂 ok\n测试 "你好 世界" 007',
    "cafe\u0301 de\u0301ja\u0300 vu (e\u0301te\u0301)\n"
    "Über die Straße\nn\u0303 a\u0308\u0301b and 9",
    '<ul class="menu">\n  <li>Home</li>\n  <li>About <b>us</b><br/></li>\n</ul>',
    "\nfirst line  \n   \n    indented line here\nx\n\nlast line, with a line-break\n",
    "id   name    score\n1    Ada     93.5\n22   Grace   88\n333  Linus\n4    Ken     71.25",
]
# Each {name} is replaced by one of its choices. Typed text is harmless if it runs as commands.
GRAMMAR = {
    "n": "||||2|3",
    "typed": "hl|b e|é|世|w<CR>b|e<Tab>w",
    "in": "{typed}<Esc>",
    "move": "{n}{step}|{n}{step}|{n}{step}|0|^|%|{n}f{letter}|{n}T{letter}|t{letter};|F{letter},",
    "step": "h|j|k|l|w|b|e|ge|W|B|E|gE|$|g_|+|-|_|<CR>|<Space>|<BS>|<Bar>|G|gg|(|)|{brace}|[(|])",
    "letter": "e|a|i| |n|(",
    "object": "{n}{side}{noun}",
    "side": "i|a",
    "noun": "w|w|W|s|p|b|B|[|\"|'|t|<lt>",
    "verb": "d|d|y|>|<lt>|gU|gu|g~|g?|gq|gw",
    "over": "{move}|{move}|{object}|v{move}|V{move}",
    "change": "{verb}{over}|c{over}{in}|{n}{edit}|{n}{enter}{in}",
    "edit": "x|X|D|J|gJ|~|r-|r<CR>|r世|dd|>>|<C-a>|<C-x>",
    "enter": "i|a|I|A|o|O|s|S|C|R|gI",
    "visual": "v|V|<C-v>|<C-v>",
    "span": "{move}|{move}{move}|{move}o{move}|j{move}|2j{move}O{move}|{object}|{move}{object}"
    "|{object}{object}|{move}{visual}{move}|k$",
    "act": "d|y|yp|yP|dp|D|X|Y|~|U|J|gJ|>|<lt>|2>|r-|r世"
    "|c{in}|C{in}|S{in}|I{in}|A{in}|<C-a>|g<C-a>",
    "select": "{visual}{span}",
    "grab": "yiw|yy|2yy|yj|<C-v>jly|<C-v>j$y|vjy|dd|dw",
    "insert": "{typed}|<BS>|<C-w>|<C-u>|<Del>|<Left>|<Right>|<Up>|<Down>|<Home>|<End>|<C-t>|<C-d>"
    '|<C-y>|<C-e>|<C-o>{move}|<C-o>D|<C-r>"|<C-v>u00e9|<C-g>u|<S-Left>|<S-Right>',
    "pattern": r"{word}|{word}|\<lt>{word}\>|\d\+|^\s*\S|$|^$|\v(\w)\1|\v<lt>\w{3}>|[a-e]\{2}|.$"
    r"|e\zs.|\a\ze\s|\(a\<Bar>i\)n|\s\+$|\u\l|\V(|a.\{-}e|\n\s*|e\_s\+\w|\w\+(\@=|\c{word}|x*"
    r"|\(\s\)\@<lt>=\w|[^[:alpha:] ]|\%(e\<Bar>n\)\>|\k\+|\W\W",
    "offset": "||||/e|/e-1|/s+2|/b-1|/+1|/-",
    "search": "/{pattern}{offset}<CR>|?{pattern}<CR>|*|#|g*|g#",
    "range": "|%|%|1,2|.,$|2|.,+1|$-1,$|2;+1|/e/",
    "with": r"new||[&]|\U&|\u\0-|\r|\1\1|\t|a\&b",
    "ex": "s/{pattern}/{with}/{flags}|s/{pattern}/{with}/{flags}|s#{word}#/#|d|y|d a|j|j!|>|<lt>"
    "|>>|m0|m$|t.|t0|sort|sort!|sort n|sort u|norm A;|norm wx|g/{word}/d|v/{word}/d|g/e/m0"
    "|g/a/s/e/E/|g/./norm ~|",
    "flags": "|g|g|gi",
    "operator": "{change}|{move}{change}|{verb}<C-v>{move}",
    "selection": "{select}{act}|{select}<Esc>{move}gv{act}|{select}<Esc>`<lt>|{select}<Esc>gg`>",
    "put": "{grab}{move}{n}{putting}|{grab}{move}{select}p|{grab}{select}P",
    "putting": "p|P|gp|gP",
    "register": '"a{grab}{move}"A{grab}"ap|dddwdd"1p..|{grab}d/{word}<CR>"1P|{grab}"_dd"0p',
    "repeat": "{change}{move}{n}.|{select}{act}{move}.",
    "undo": "{change}{move}{change}{n}u|{change}{move}u<C-r>|{select}{act}{move}u|:{range}{ex}<CR>u"
    "|x{move}rz{move}U|rzUU",
    "typing": "yiw{enter}{insert}{insert}{insert}<Esc>|yiw{enter}{insert}{insert}<Esc>{again}",
    "again": "u|.|j.|gi{in}",
    "searching": "{search}|{search}{n}n|{search}N|d{search}|{search}cgn{in}."
    "|v{search}d|{search}gNd",
    "command": ":{range}{ex}<CR>|{select}:{ex}<CR>|:s/{word}/-/<CR>j&|:s/e/-/<CR>g&"
    "|:%s/e/xy/gc<CR>yny<Esc>0|:%s/ /\\r/gc<CR>nyl0",
    "jump": "G{search}gg<C-o><C-o>|Ggg<C-o><Tab>|{move}{move}``|ma{move}{change}`a|Ax<Esc>gg`."
    "|y{object}gg`[|ix<Esc>Go<Esc>g;|{search}{search}<C-o>''",
    "macro": "qa{change}{move}q{n}@a|qa{move}qqA{change}q@a@@|qa{change}jq9@au",
}
KINDS = (
    *("operator", "selection", "put", "register", "repeat", "undo"),
    *("typing", "searching", "command", "jump", "macro"),
)


def ask_vim(cases):
    """Give Vim's answer to each case, or None where the keys leave a command unfinished."""
    jobs = []
    for case in cases:
        lines, (row, column) = case["text"].split("\n"), case["cursor"]
        jobs.append([lines, row + 1, len(lines[row][:column].encode()) + 1, case["keys"]])
    with tempfile.TemporaryDirectory() as home:
        Path(home, "in.json").write_text(json.dumps(jobs))
        Path(home, "driver.vim").write_text(f"set {OPTIONS}\n{DRIVER}")
        subprocess.run(
            VIM.split(),
            cwd=home,
            env={"HOME": home, "PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"},
            input=b"",
            capture_output=True,
            timeout=300,
        )
        if Path(home, "out.json").exists():
            return json.loads(Path(home, "out.json").read_text(errors="replace"))
    half = len(cases) // 2  # One case left Vim waiting for a key: find it.
    return ask_vim(cases[:half]) + ask_vim(cases[half:]) if half else [None]


def random_case(rng, kind):
    text = rng.choice(TEXTS)
    choices = {name: options.split("|") for name, options in GRAMMAR.items()}
    choices |= {"word": re.findall(r"[A-Za-z]{2,}", text), "brace": ["{", "}"]}

    def expand(template):
        return re.sub(r"\{([a-z]+)\}", lambda name: expand(rng.choice(choices[name[1]])), template)

    lines = text.split("\n")
    row = rng.randrange(len(lines))
    columns = [n for n, character in enumerate(lines[row]) if not "\u0300" <= character <= "\u036f"]
    cursor = [row, rng.choice(columns or [0])]
    return {"kind": kind, "text": text, "cursor": cursor, "keys": expand(f"{{{kind}}}")}


def random_cases(seed, count):
    rng = random.Random(seed)
    return [random_case(rng, KINDS[number % len(KINDS)]) for number in range(count)]


def recorded(cases):
    batches = (cases[start : start + 200] for start in range(0, len(cases), 200))
    answers = (expected for batch in batches for expected in ask_vim(batch))
    pairs = zip(cases, answers, strict=True)
    return [{**case, "expect": expected} for case, expected in pairs if expected]


def read_cases():
    return [json.loads(line) for line in CASES.read_text(encoding="utf-8").splitlines()]


def disagreements(cases):
    return [{**case, "got": got} for case in cases if (got := answer(case)) != case["expect"]]


def as_lines(cases):
    return "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)


if __name__ == "__main__":
    if sys.argv[1:]:
        answered = recorded(random_cases(int(sys.argv[1]), int(sys.argv[2])))
        different = disagreements(answered)
        print(f"{as_lines(different)}{len(answered) - len(different)} of {len(answered)} agree")
    else:
        CASES.write_text(as_lines(recorded(read_cases())), encoding="utf-8")
