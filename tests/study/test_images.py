import numpy as np
import pytest
from PIL import Image

from msgl_cvx import InputError
from msgl_cvx.study.images import image_paths, prepare
from msgl_cvx.study.trials import image_trials

#: Dark on the left quarter, 200 × 320.
PICTURE = np.tile(np.where(np.arange(320) < 80, 40, 90).astype(np.uint8), (200, 1))


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("grey.png", PICTURE),
        ("deep.tif", PICTURE.astype(np.uint16) * 257),
        ("colour.JPG", np.dstack([PICTURE] * 3)),
    ],
)
def test_an_image_is_thresholded_and_shrunk(tmp_path, name, array):
    Image.fromarray(array).save(tmp_path / name)
    (tmp_path / "notes.txt").touch()
    (tmp_path / f"._{name}").touch()
    (path,) = image_paths(tmp_path)
    assert np.array_equal(prepare(path).binary, np.tile(np.arange(40) >= 10, (25, 1)))


def test_seeds_share_one_split_and_draw_noise_of_variance_one(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "a.png")
    first, second = image_trials([prepare(tmp_path / "a.png")], 2)
    noise = [t.samples.features[:, 0] - t.samples.labels for t in (first, second)]
    assert np.array_equal(first.training, second.training)
    assert first.training.mean() == 0.5
    assert np.cov(noise) == pytest.approx(np.eye(2), abs=0.1)


def test_the_twenty_bundled_images_have_about_a_thousand_pixels():
    sizes = [prepare(path).binary.size for path in image_paths(None)]
    assert sizes == pytest.approx([1000] * 20, rel=0.05)


def test_a_blank_image_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="holds no image"):
        image_paths(tmp_path)
    Image.fromarray(0 * PICTURE).save(tmp_path / "blank.png")
    with pytest.raises(InputError, match=r"blank\.png is of one colour"):
        prepare(tmp_path / "blank.png")
