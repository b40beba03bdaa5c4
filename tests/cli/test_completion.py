from tests.support.needs import need_program


def test_bash_completes_commands_and_options(user):
    script = """eval "$(shannon completion bash)"
    try() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMPREPLY=()
            _shannon_completion shannon; echo "${COMPREPLY[@]}"; }
    try shannon remem; try shannon install --dr"""
    assert user.start("bash", "-c", script).stdout.split() == ["remember", "--dry-run"]


def test_fish_completes_subcommands(user):
    script = "shannon completion fish | source; complete -C 'shannon pack en'"
    assert user.start(need_program("fish"), "-c", script).stdout.startswith("enable")


def test_zsh_completes_commands(user):
    script = """autoload compinit; compinit -u; eval "$(shannon completion zsh)"
    _describe() { print -l ${(P)3} }; words=(shannon remem); CURRENT=2; $_comps[shannon]"""
    assert user.start(need_program("zsh"), "-c", script, check=False).stdout.startswith("remember")
