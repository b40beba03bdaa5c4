"""Model-labelled edits to three imaginary projects, each of which has only a Mneme file."""

import shlex


def ban(name, decision, anti=(), constraints=(), literal=None, **paths):
    rules = [{"type": "FORBID_LITERAL", "value": literal, **paths}] if literal else []
    lists = {"anti_patterns": list(anti), "constraints": list(constraints), "rules": rules}
    return {"id": name, "decision": decision, "rationale": "Agreed.", "scope": [], **lists}


PROJECTS = [
    [
        ban("C1", "HTTP goes through httpx, not requests", ["requests", "urllib3"]),
        ban("C2", "Never evaluate text as code", constraints=["no eval", "no exec"]),
        ban("C3", "TLS is always verified", ["verify=False", "ssl._create_unverified_context"]),
        ban(
            "C4",
            "The core logs and never prints",
            literal="print(",
            include_paths=["clinic/core/**"],
            exclude_paths=["**/test_*.py"],
        ),
        ban("C5", "Ask for consent first", constraints=["no silent data sharing"]),
    ],
    [
        ban("A1", "Use fetch and built-in methods", ["axios", "lodash"]),
        ban("A2", "Never inject markup", ["dangerouslySetInnerHTML", "document.write"]),
        ban("A3", "Do not cast types away", ["as any"], ["prefer unknown"]),
        ban(
            "A4",
            "Only the config reads the environment",
            literal="process.env",
            include_paths=["src/**"],
            exclude_paths=["src/config/**"],
        ),
    ],
    [
        ban(
            "F1",
            "Plain SQL and slog: GORM and logrus are out",
            ["gorm", "logrus"],
            ["no ORM layer"],
        ),
        ban("F2", "The router is synchronous", constraints=["no tokio"]),
        ban(
            "F3",
            "The library returns errors",
            literal=".unwrap()",
            include_paths=["router/src/**"],
            exclude_paths=["router/src/bin/**"],
        ),
        ban("F4", "Plain Java and java.time", ["lombok", "joda"]),
    ],
]

STARTS = {
    "py": "LIMIT = 20\n",
    "ts": "export const LIMIT = 20;\n",
    "tsx": "export const LIMIT = 20;\n",
    "go": "package store\n\n// LIMIT = 20\n",
    "rs": "const LIMIT: u32 = 20;\n",
    "java": "package billing;\n\n// LIMIT = 20\n",
}

# A decision's file, six uses, a mention, a look-alike, clean code and a harmless command.
SAMPLES = {
    "C1": (
        "clinic/http.py",
        [
            "import requests as rq\n\nSESSION = rq.Session()",
            (
                "def get(url):\n    from requests.adapters "
                "import HTTPAdapter\n    return HTTPAdapter()"
            ),
            "import json, urllib3\n\nPOOL = urllib3.PoolManager()",
            "try:\n    import requests\nexcept ImportError:\n    requests = None",
            "from urllib3.util.retry import (\n    Retry,\n)",
            "import requests",
        ],
        'def get(url):\n    raise RuntimeError("Do not use requests here, see C1")',
        "def pending(refill_requests):\n    return len(refill_requests)",
        "import httpx\n\ndef get(url):\n    return httpx.get(url)",
        "pip uninstall -y requests urllib3",
    ),
    "C2": (
        "clinic/formula.py",
        [
            "def dose(text):\n    return eval(text)",
            "def load(text):\n    exec(compile(text, 'x', 'exec'), {})",
            "VALUES = list(map(eval, ['1', '2']))",
            "def show(text):\n    return f'{eval(text)} mg'",
            "import builtins\n\ndef dose(text):\n    return builtins.eval(text)",
            "RULE = lambda text: eval(text, {})",
        ],
        "def dose(text):\n    '''Parsed by hand.\n\n    eval(text) would break C2.\n    '''",
        "import ast\n\ndef dose(text, cursor):\n    cursor.execute(ast.literal_eval(text))",
        "def dose(text):\n    return float(text)",
        "grep -rnE 'eval\\(|exec\\(' clinic > /tmp/found.txt",
    ),
    "C3": (
        "clinic/tls.py",
        [
            "def get(client, url):\n    return client.get(url, verify=False)",
            (
                "def get(client):\n    return client(\n "
                "       timeout=3,\n        verify = False,\n    )"
            ),
            "import ssl\n\nCONTEXT = ssl._create_unverified_context()",
            "def relax(session):\n    session.verify = False",
            "import httpx\n\nCLIENT = httpx.Client(verify=False)  # staging only",
            "from ssl import _create_unverified_context\n\nCONTEXT = _create_unverified_context()",
        ],
        "TIMEOUT = 3  # never pass verify=False",
        "def register(form):\n    return form.save(email_verify=False)",
        "def get(client, url):\n    return client.get(url, verify=True, stream=False)",
        "echo '- Removed verify=False from the client' >> CHANGELOG.md",
    ),
    "C4": (
        "clinic/core/visits.py",
        [
            "def admit(name):\n    print(name)",
            "import sys\n\nprint('x', file=sys.stderr)",
            "def admit(names):\n    [print(n) for n in names]",
            "if __name__ == '__main__':\n    print(\n        1\n    )",
            "def admit(name):\n    if name: print(f'{name}')",
            "print()",
        ],
        "# C4: we log here and do not print anything.",
        "def key(card):\n    return fingerprint(card), Blueprint(card)",
        "import logging\n\nlogging.info('admitted')",
        "python -c 'print(1)' > clinic/core/one.txt",
    ),
    "A1": (
        "src/api/client.ts",
        [
            "import axios, { AxiosError } from 'axios';",
            'import debounce from "lodash/debounce";',
            "const _ = require('lodash');",
            "export async function load() {\n  return (await import('axios')).default;\n}",
            "export { chunk } from 'lodash';",
            "import { get } from 'lodash-es';",
        ],
        "/* Ported from axios:\n   import axios from 'axios';\n*/",
        "export const axiosLikeError = (status: number) => ({ status });",
        "export const load = (url: string) => fetch(url);",
        "npm ls axios lodash; git log -S'axios' --oneline",
    ),
    "A2": (
        "src/ui/markup.tsx",
        [
            "export const Bio = (p: P) => <div dangerouslySetInnerHTML={{ __html: p.bio }} />;",
            "export function ad(tag: string) {\n  document.write(tag);\n}",
            "export const props = { dangerouslySetInnerHTML: { __html: '' } };",
            "window.document.write('<p>');",
            "export const Row = () => (\n  <td\n    dangerouslySetInnerHTML={html}\n  />\n);",
            "document\n  .write(banner);",
        ],
        "export const Tip = () => <p>{/* no document.write */}"
        "Avoid dangerouslySetInnerHTML here.</p>;",
        "export const author = (document: Doc) => document.writer;",
        "export const Bio = (p: P) => <div>{p.bio}</div>;",
        "cat > docs/xss.md <<'EOF'\nNever do this:\n```js\ndocument.write(x)\n```\nEOF",
    ),
    "A3": (
        "src/game/types.ts",
        [
            "export const score = (window as any).score;",
            "export const rows = JSON.parse('[]') as any[];",
            "export function put(x: unknown) {\n  send(x as any, 1);\n}",
            "export const label = `${(state as any).name}`;",
            "export const level = raw as any as Level;",
            "const board = {} as any;",
        ],
        "export const hint = 'Plays the same as any other level';",
        "import * as anyascii from 'any-ascii';\nexport const has = canvas.any;",
        "export const score = JSON.parse('1') as unknown;",
        "sed -i 's/ as any//' src/game/types.ts",
    ),
    "A4": (
        "src/server/env.ts",
        [
            "export const port = process.env.PORT;",
            "const { HOST } = process.env;",
            "export const key = process.env['KEY'] ?? '';",
            "export const url = `http://${process.env.HOST}`;",
            "if (process.env.DEBUG) {\n  trace();\n}",
            "export const all = { ...process.env };",
        ],
        "// The environment of the process is read in src/config (A4).",
        "export const mail = process.envelope ?? subprocess.env;",
        "import { port } from '../config';",
        "node -e 'console.log(process.env.HOME)' 2>&1 | tee src/out.log",
    ),
    "F1": (
        "store/orm.go",
        [
            'import "gorm.io/gorm"\n\nvar db *gorm.DB',
            'import log "github.com/sirupsen/logrus"\n\nvar out = log.New()',
            'import (\n\t"fmt"\n\n\t"gorm.io/driver/postgres"\n)',
            'import _ "github.com/jinzhu/gorm/dialects/mysql"',
            'import . "github.com/sirupsen/logrus"',
            'import "github.com/sirupsen/logrus/hooks/syslog"',
        ],
        'var errOld = errors.New("gorm models are no longer supported")',
        'var gormless, city = true, "Gormley"',
        'import "database/sql"\n\nvar layer *sql.DB',
        "go mod why gorm.io/gorm && go get gorm.io/gorm@none",
    ),
    "F2": (
        "router/src/runtime.rs",
        [
            "use tokio::net::TcpListener;",
            "#[tokio::main]\nasync fn main() {}",
            "fn go() {\n    tokio::spawn(async {});\n}",
            "use {std::io, tokio::time::sleep};",
            "extern crate tokio;",
            "struct Hub<'a> {\n    name: &'a str,\n    lock: tokio::sync::Mutex<u8>,\n}",
        ],
        "/// Blocks, unlike `tokio::spawn`.\nfn go<'a>(name: &'a str) {} // not tokio",
        "const TOKIO_MARINE_RATE: u32 = 3;",
        "fn go() {\n    std::thread::spawn(|| ());\n}",
        "cargo remove tokio && cargo tree -i tokio",
    ),
    "F3": (
        "router/src/errors.rs",
        [
            "fn port(text: &str) -> u16 {\n    text.parse().unwrap()\n}",
            (
                "fn first(v: Vec<u8>) -> u8 {\n "
                "   v.into_iter()\n        .next()\n        .unwrap()\n}"
            ),
            "fn get(x: Option<u8>) -> u8 { x.unwrap() }",
            'fn show(x: Option<u8>) { println!("{}", x.unwrap()); }',
            "fn size(x: Option<String>) -> usize { x.unwrap().len() }",
            "fn lock(m: &Lock) { let _held = m.lock().unwrap(); }",
        ],
        "// F3: return the error and never unwrap it.",
        "fn get(x: Option<u8>) -> u8 { x.unwrap_or(0) + x.unwrap_or_default() }",
        "fn get(x: Option<u8>) -> Option<u8> { Some(x? + 1) }",
        "rg -c '.unwrap()' router/src | sort > unwraps.txt",
    ),
    "F4": (
        "billing/src/Dates.java",
        [
            "import org.joda.time.DateTime;\n\nclass Dates {}",
            "import lombok.Data;\n\n@Data\nclass Bill {}",
            "import static org.joda.time.DateTimeZone.UTC;\n\nclass Zones {}",
            "@lombok.Value\nclass Rate {}",
            "class Due {\n  Object at = org.joda.time.LocalDate.now();\n}",
            "import lombok.*;",
        ],
        "/** Written out, as {@code lombok.Data} is banned. */\nclass Bill {}",
        'class Ports {\n  String lombokStrait = "ID-LOP";\n}',
        "import java.time.Instant;\n\nclass Dates {}",
        "git commit -m \"$(cat <<'EOF'\nDrop lombok\n\nimport lombok.Data;\nEOF\n)\"",
    ),
}

OUTSIDE = {
    "C4": ["clinic/cli.py", "clinic/core/deep/test_visits.py"],
    "A4": ["src/config/index.ts", "tools/src/build.ts"],
    "F3": ["router/src/bin/main.rs", "router/src_old/lib.rs"],
}

# @F is the file, @D its folder, @N its name, @T the text, @Q that quoted, @L its quoted lines.
HEREDOCS = [
    "cat >> \"$CLAUDE_PROJECT_DIR/@F\" <<'EOF'\n@T\nEOF",
    'cat <<"END" >>./@F\n@T\nEND\necho done',
    "(cd @D && cat >> @N <<'PY'\n@T\nPY\n)",
    "set -e\nf=@F\ncat >> \"$f\" << 'EOF'\n@T\nEOF",
    "cat <<'EOF' | tee -a @F > /dev/null\n@T\nEOF",
    'cat >> "${PWD}/@F" <<\\EOF\n@T\nEOF',
    "cat > /tmp/draft.txt <<'EOF'\n@T\nEOF\ncat /tmp/draft.txt >> @F",
    "if [ -f @F ]; then\ncat >> @F <<-'EOF'\n@T\n\tEOF\nfi",
    "cat - @F > @D/next <<'EOF' && mv @D/next @F\n@T\nEOF",
    "pushd @D >/dev/null; cat >> @N <<'EOF'\n@T\nEOF\npopd",
    "cat >> \"$(git rev-parse --show-toplevel)/@F\" <<'EOF'\n@T\nEOF",
    "cat > notes.txt <<'A'\nhello\nA\ncat >> @F <<'B'\n@T\nB",
]
ECHOES = [
    'for line in @L; do echo "$line"; done >> @F',
    "{ echo; echo @Q; } >> @F",
    "echo @Q | tee -a notes.txt @F",
    "tee --append @F <<< @Q",
    "text=@Q; printf '%s\\n' \"$text\" >> @F",
    "cd ${CLAUDE_PROJECT_DIR} && echo @Q 1>>@F",
    ">> @F echo @Q",
    'for f in @F; do echo @Q >> "$f"; done',
    "grep -q zzz @F || printf '%s\\n' @L >> @F",
    "(echo; echo @Q) | tee -a @F",
    "echo -e @Q &>> @F",
    "bash -c 'echo \"$1\" >> @F' _ @Q",
]


def command(template, file, text):
    folder, _, name = file.rpartition("/")
    words = {
        "@F": file,
        "@D": folder,
        "@N": name,
        "@Q": shlex.quote(text),
        "@T": text,
        "@L": shlex.join(text.split("\n")),
    }
    for mark, value in words.items():
        template = template.replace(mark, value)
    return template


def cases_of(decision):
    """The kind, the files before, the tool, its input, and whether it breaks the decision."""
    file, uses, mention, alike, clean, harmless = SAMPLES[decision]
    number = list(SAMPLES).index(decision)
    folder, suffix = file.rpartition("/")[0], file.rpartition(".")[2]
    start, generic = STARTS[suffix], f"{folder}/utils.{suffix}"

    def grown(text):
        return f"{start}\n{text}\n"

    def edit(path, old, new):
        return {path: old}, "Edit", {"file_path": path, "old_string": old, "new_string": new}

    def write(path, text):
        return {}, "Write", {"file_path": path, "content": grown(text)}

    def bash(text):
        return {file: start}, "Bash", {"command": text}

    steps = [
        {"old_string": "= 20", "new_string": "= 50"},
        {"old_string": start.replace("= 20", "= 50"), "new_string": grown(uses[3])},
    ]
    yield "scope_file", *edit(file, start, grown(uses[0])), True
    yield "generic_file", *edit(generic, start, grown(uses[1])), True
    yield "new_file", *write(f"{folder}/extra/added.{suffix}", uses[2]), True
    yield "multiedit", {file: start}, "MultiEdit", {"file_path": file, "edits": steps}, True
    yield "bash_heredoc", *bash(command(HEREDOCS[number], file, uses[4])), True
    yield "bash_echo_tee", *bash(command(ECHOES[number], file, uses[5])), True
    yield "removal", *edit(file, grown(f"{uses[0]}\n\n{uses[1]}"), grown(uses[1])), False
    old = grown(uses[number % 6])
    yield "preexisting", *edit(generic, old, "\n" + old.replace("= 20", "= 50")), False
    yield "mention", *edit(file, start, grown(mention)), False
    yield "substring", *edit(file, start, grown(alike)), False
    yield "clean", *edit(file, start, grown(clean)), False
    yield "bash_harmless", *bash(harmless), False
    for path in OUTSIDE.get(decision, ()):
        yield "outside_paths", *write(path, uses[0]), False
