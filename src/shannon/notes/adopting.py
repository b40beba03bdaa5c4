"""What a project kept before it had a remote moves to the key that other machines know."""

from shannon.core.files import private_dir
from shannon.core.project import Project
from shannon.notes.places import project_dir
from shannon.notes.repository import changing


def adopt_earlier_files(project: Project) -> None:
    """A file whose name is taken stays where it is, and still counts on this machine."""
    old, new = project_dir(project.local_key), project_dir(project.key)
    if old == new:
        return
    names = [path.relative_to(old) for path in old.rglob("*.md")]
    if all((new / name).exists() for name in names):
        return
    with changing(f"Move the notes of {project.name} to its remote's name"):
        for name in names:
            if (old / name).exists() and not (new / name).exists():
                private_dir((new / name).parent)
                (old / name).rename(new / name)
