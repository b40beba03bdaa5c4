"""Notes in bulk."""

from shannon.core.project import find_project
from shannon.notes.places import project_notes_dir


def filler(number, size):
    """Text of about `size` bytes in which no word repeats."""
    words = " ".join(f"topic{number}word{n}" for n in range(size // 8))
    return words[: words.rindex(" ", 0, size + 1)]


def store_notes(user, texts):
    folder = project_notes_dir(find_project(user.project).key)
    for number, text in enumerate(texts):
        user.write(folder / f"note-{number}.md", text)
    return texts
