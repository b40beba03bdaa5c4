"""Print the completion script for bash, zsh or fish."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the completion script for SHELL.

    \b
    bash, in ~/.bashrc:      eval "$(shannon completion bash)"
    zsh, after compinit:     eval "$(shannon completion zsh)"
    fish, in config.fish:    shannon completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(ctx.find_root().command, {}, "shannon", "_SHANNON_COMPLETE").source())
