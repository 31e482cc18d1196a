"""Tools for checking a report where it is read: in a paper, and in a browser."""

import contextlib
import os
import re
import shutil
import subprocess
from decimal import Decimal

import numpy as np
import pytest

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
needs_browser = pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("chromedriver")), reason="needs Chromium"
)


def exports(folder):
    files = sorted([*folder.glob("tables/*.tex"), *folder.glob("figures/*.tex")])
    return [rf"\input{{{file.relative_to(folder).as_posix()}}}" for file in files]


def numbers_missing_from_csv(folder):
    """The table and text of each number shown that no number of its CSV file rounds to."""
    figure = r"-?\d+\.?\d*(?:e[-+]\d+)?"
    for file in folder.glob("tables/*.md"):
        stored = re.findall(figure, file.with_suffix(".csv").read_text(encoding="utf-8"))
        known = np.array(stored, dtype=float)
        for cell in "|".join(file.read_text(encoding="utf-8").splitlines()[2:]).split("|"):
            scale = 100 if "%" in cell else 1
            for text in re.findall(figure, re.sub(r"(?<=\d),(?=\d{3})|[<>] .*", "", cell)):
                half = 0.5001 * 10.0 ** Decimal(text).as_tuple().exponent
                if not any((abs(by * known - float(text)) <= half).any() for by in (1, scale)):
                    yield file.stem, text


def compile_paper(folder, parts, options="twocolumn"):
    """Returns pdflatex's complaints: errors, boxes that overflow, floats that do not fit."""
    text = [
        rf"\documentclass[{options}]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}",
        *(
            f"Some text.\n\n{part}\n\n" + r"\clearpage" * (n % 6 == 5)
            for n, part in enumerate(parts)
        ),
        r"\end{document}",
    ]
    (folder / "paper.tex").write_text("\n".join(text), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    log = (folder / "paper.log").read_text(encoding="latin-1")
    complaints = re.findall(r"^(?:!|Overfull|Missing character|.*Float too large).*", log, re.M)
    assert complaints or done.returncode == 0
    return complaints


@contextlib.contextmanager
def browser(profile):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    flags += ["disable-background-networking", "disable-component-update"]
    flags += [f"user-data-dir={profile}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("no-sandbox")
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def open_page(driver, file, width):
    """With every fold open."""
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    driver.get(file.as_uri())
    driver.execute_script("document.querySelectorAll('details').forEach(d => d.open = true)")
