# SPDX-License-Identifier: BSD-3-Clause
"""What the manual points to exists: pages, headings and source files."""
import re

import pytest

from starling import SOURCE

README = SOURCE / "README.md"
PAGES = [README, SOURCE / "CHANGELOG.md", *sorted(SOURCE.glob("docs/*.md"))]


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links_of(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in targets]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_source_files_exist(page):
    assert [(path, anchor) for path, anchor in links_of(page)
            if not path.exists() or anchor and anchor not in anchors_of(path)] == []
    named = re.findall(r"`((?:opal|orte|ompi|contrib|test|\.ci)/[\w./-]*)[` ]", prose_of(page))
    assert [name for name in named if not (SOURCE / name).exists()] == []


def test_the_readme_lists_every_page():
    listed = {path for path, _ in links_of(README)}
    assert [page.name for page in PAGES if page not in listed | {README}] == []
