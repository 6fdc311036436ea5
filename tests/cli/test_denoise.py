import json

import numpy as np
import pytest
from PIL import Image

from msgl_cvx.learn.examples import shapes

CLEAN = shapes(40)
RNG = np.random.default_rng(0)
NOISY, MASK = np.clip(CLEAN + RNG.normal(size=(40, 40)) / 2, 0, 1), RNG.random((40, 40)) < 0.5


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, values in (("noisy", NOISY), ("mask", MASK), ("clean", CLEAN)):
        Image.fromarray((255 * values).astype(np.uint8)).save(f"{name}.png")


def read(name):
    with Image.open(name) as image:
        return np.asarray(image) == 255


def test_the_example(cli):
    report = json.loads(cli("denoise", "--json").stdout)
    assert np.mean(read(report["output"]) == shapes()) == report["accuracy"] > 0.97


def test_an_image_alone_twice(cli):
    assert "noisy-denoised.png" in cli("denoise", "noisy.png").stdout
    assert "noisy-denoised-2.png" in cli("denoise", "noisy.png").stdout
    assert np.mean(read("noisy-denoised.png") == CLEAN) > 0.94


@pytest.mark.parametrize(("graph", "least"), [("pixels", 0.97), ("paper", 0.85)])
def test_known_pixels(cli, graph, least):
    options = "--mask", "mask.png", "--labels", "clean.png", "--graph", graph, "-o", "out.tif"
    report = json.loads(cli("denoise", "noisy.png", *options, "--json").stdout)
    assert (report["graph"], report["known"]) == (graph, MASK.sum())
    assert np.array_equal(read("out.tif")[MASK], CLEAN[MASK])
    assert np.mean(read("out.tif") == CLEAN) > least


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("noisy.png -o noisy.png", "never overwritten"),
        ("noisy.png --mask mask.png -o mask.png", "never overwritten"),
        ("noisy.png -o out.jpg", "must end in"),
        ("noisy.png --mask noisy.png", "must be binary"),
        ("noisy.png --graph paper", "need a mask"),
        ("--mask mask.png", "need an IMAGE"),
    ],
)
def test_bad_input_writes_nothing(cli, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = cli("denoise", *arguments.split())
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
