"""Loaders, on the real label files where we have them and on small generated copies."""

import json
import shutil

import imagecodecs
import numpy as np
import pytest
import scipy.io
from conftest import scene

import uncast
from uncast import datasets
from uncast.datasets import sample as sample_module
from uncast.datasets.splits import hold_out

LIGHT = np.array([0.5, 1.0, 0.7])


def picture(path, black=0, scale=3000, shape=(60, 80), chart=None):
    """Grey under LIGHT, with a red chart that a loader must hide."""
    pixels = scene(*shape)[..., :1] * LIGHT
    if chart:
        pixels[chart] = [0.9, 0.01, 0.01]
    path.parent.mkdir(parents=True, exist_ok=True)
    codec = {".png": "png", ".tiff": "tiff", ".jpg": "jpeg"}[path.suffix.lower()]
    imagecodecs.imwrite(path, np.rint(pixels * scale + black).astype(np.uint16 if scale > 255 else np.uint8), codec)


def text(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


def assert_grey_world_finds_the_light(sample, tolerance=0.1):
    preview = sample.preview(512)
    assert preview.encoding == "raw"
    assert uncast.angular_error(preview.pixels[preview.mask].mean(0, dtype=float), LIGHT) < tolerance


def summary(samples):
    return [(s.path, s.truth.rgb.round(6).tolist(), s.camera, s.fold, s.levels) for s in samples]


@pytest.mark.parametrize(
    "respell",
    [
        lambda t: "\ufeff" + t.replace("\n", "\r\n"),
        lambda t: t.replace(",", ";").replace("0.", "0,").replace("0,png", "0.png"),
        lambda t: t.replace(",", "\t"),
        lambda t: t.replace(",", ", ").replace("file, r, g, b", " File, R, G, B"),
        lambda t: "Shoot of May,,\n\n" + t.replace("\n", "\n,,,,,\n"),
        lambda t: "sep=,\n" + t.replace("/", "\\"),
    ],
)
def test_spreadsheet_spellings_read_the_same(dataset, respell):
    clean = summary(datasets.load(dataset))
    (dataset / "labels.csv").write_bytes(respell((dataset / "labels.csv").read_text()).encode())
    assert summary(datasets.load(dataset)) == clean and len(clean) == 12


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("images/1.png,nan,1,1", "r is nan"),
        ("images/1.png,1,-1,1", "g is -1"),
        ("images/1.png,1,1,", "b is empty"),
        ("images/1.png,0,0,0", "r is 0"),
        ("images/99.png,1,1,1", "no file"),
        ("images/0.png,1,1,1", "listed twice"),
        ("images/1.png,0,5,1,0,7", "decimal comma"),
        ('images/1.png,"1,234",1,1', "ambiguous"),
        ("images/1.png,1,1,1,4.095", "ambiguous"),
    ],
)
def test_a_bad_label_names_its_row(dataset, row, message):
    (dataset / "labels.csv").write_text(f"file,r,g,b,white\nimages/0.png,0.5,1,1\n{row}\n")
    with pytest.raises(uncast.UncastError, match=f"labels.csv, row 3.*{message}"):
        datasets.load(dataset)


def test_a_folder_without_labels_is_not_guessed_at(dataset):
    (dataset / "labels.csv").unlink()
    with pytest.raises(uncast.UncastError, match="has no labels"):
        datasets.load(dataset)


def test_choosing_and_holding_out(dataset):
    assert {(s.fold, s.camera) for s in datasets.load(f"{dataset}:folds=1+2,cameras=cam0")} == {
        ("1", "cam0"),
        ("2", "cam0"),
    }
    training, test = hold_out(datasets.load(dataset), 0.25)
    assert len(training) + len(test) == 12 and 2 <= len(test) <= 4


@pytest.mark.parametrize("text", ["{}\n{}\n", "\ufeff{} \r\n\r\n./{}"])
def test_listed_images_are_left_out(dataset, tmp_path, text):
    paths = [sample.path for sample in datasets.load(dataset)]
    listing = tmp_path / "list.txt"
    listing.write_bytes(text.format(*(path.relative_to(dataset) for path in paths[:2])).encode())
    assert [sample.path for sample in datasets.load(f"{dataset}:without={listing}")] == paths[2:]
    listing.write_text("typo.png")
    with pytest.raises(uncast.UncastError, match=r"list\.txt: .*typo\.png is not there"):
        datasets.load(f"{dataset}:without={listing}")


def test_colorchecker(shared, tmp_path):
    shutil.copytree(shared / "layouts/colorchecker", tmp_path / "cc", copy_function=shutil.copyfile)
    (tmp_path / "cc").chmod(0o755)
    for name, black in (("8D5U5524", 0), ("IMG_0281", 129)):
        frame, *corners = np.loadtxt(tmp_path / f"cc/coordinates/{name}_macbeth.txt", max_rows=5)
        x, y = (np.mean(corners, axis=0) / frame * (400, 300)).astype(int)
        picture(tmp_path / f"cc/png/{name}.png", black, shape=(300, 400), chart=np.s_[y - 6 : y + 6, x - 6 : x + 6])
    recommended = datasets.load(tmp_path / "cc")
    (tmp_path / "cc/GT_HemritRec.txt").unlink()
    thumbnails = {s.path.stem: s for s in datasets.load(shared / "data/colorchecker")}
    for new, old in zip(recommended, datasets.load(tmp_path / "cc"), strict=True):
        known = thumbnails[new.path.stem]
        assert (new.fold, new.camera) == (old.fold, old.camera) == (known.fold, known.camera)
        assert uncast.angular_error(new.truth, known.truth) < 0.01 and uncast.angular_error(old.truth, known.truth) < 1
        assert_grey_world_finds_the_light(new)


def test_grayball(shared, tmp_path):
    lights = scipy.io.loadmat(shutil.copy(shared / "layouts/grayball/real_illum_11346.mat", tmp_path))["real_rgb"]
    names = [f"Clip{index % 15}/{index // 15:05}.jpg" for index in range(11346)]
    text(tmp_path / "Source_Image/file.lst", "".join(".\\" + name.replace("/", "\\") + "\r\n" for name in names))
    for name in [*names[1:], "Clip0/unlisted.jpg"]:
        text(tmp_path / "Source_Image" / name, "")
    picture(tmp_path / "Source_Image" / names[0], scale=255, shape=(240, 360), chart=np.s_[150:, 250:])
    samples = datasets.load(tmp_path)
    assert len(samples) == 11346 and len({s.fold for s in samples}) == 15
    assert uncast.angular_error(samples[5000].truth, lights[5000]) < 1e-6
    assert_grey_world_finds_the_light(samples[0], 0.6)


def test_simplecube(shared, tmp_path):
    for part in ("train", "test"):
        real = shared / "layouts/simplecube" / part
        shutil.copytree(real / "PNG", tmp_path / part / "PNG")
        name = next((real / "PNG").iterdir()).stem
        text(
            tmp_path / part / "gt.csv",
            "".join(line for line in (real / "gt.csv").open() if line.startswith(("image", name))),
        )
    samples = datasets.load(tmp_path)
    assert [s.fold for s in samples] == ["test", "train"]
    for sample in samples:
        assert uncast.angular_error(uncast.estimate(sample.image()), sample.truth) < 6


def test_cube_plus_plus(tmp_path):
    text(tmp_path / "gt.csv", "image,mean_r,mean_g,mean_b,left_r\n00_0001,0.5,1,0.7,1\n00_0002,,,,1\n")
    text(tmp_path / "properties.csv", "image,MakerNotes:NormalWhiteLevel\n00_0001,12279\n")
    picture(tmp_path / "PNG/00_0001.png", 2048, chart=np.s_[30:, 62:])
    (sample,) = datasets.load(tmp_path)
    assert sample.levels["white"] == 12279
    assert_grey_world_finds_the_light(sample)


@pytest.mark.parametrize(
    ("listing", "values", "cameras"),
    [
        ("properties.csv", ("EXIF:Model", "Canon EOS 550D", "Canon EOS 600D"), ["Canon550D", "Canon600D"]),
        ("auxiliary/train_properties.csv", ("ds_version", "1.0", "2.0"), ["Canon550D", "Canon550Dor600D"]),
    ],
)
def test_cube_plus_plus_has_two_cameras(tmp_path, listing, values, cameras):
    text(tmp_path / "gt.csv", "image,r,g,b\n00_0001,0.5,1,0.7\n20_0001,0.5,1,0.7\n")
    text(tmp_path / listing, "image,{}\n00_0001,{}\n20_0001,{}\n".format(*values))
    for name in ("00_0001", "20_0001"):
        picture(tmp_path / f"PNG/{name}.png", 2048)
    assert [sample.camera for sample in datasets.load(tmp_path)] == cameras


def test_cube_plus_and_the_preview_cache(tmp_path, monkeypatch):
    text(tmp_path / "cube+_gt.txt", "0.5 1 0.7\n")
    picture(tmp_path / "PNG/1.PNG", 2048, shape=(1200, 2300), chart=np.s_[1050:, 2050:])
    (sample,) = datasets.load(tmp_path)
    first = sample.preview(512)
    monkeypatch.setattr(sample_module.io, "read", None)
    assert np.array_equal(sample.preview(512).pixels, first.pixels)
    assert_grey_world_finds_the_light(sample)


def test_nus8(tmp_path):
    names = np.array([["Cam_0001"], ["Cam_0002"]], object)
    fields = {"all_image_names": names, "groundtruth_illuminants": [LIGHT] * 2, "CC_coords": [[11, 20, 41, 70]] * 2}
    scipy.io.savemat(tmp_path / "Cam_gt.mat", fields | {"darkness_level": 1024, "saturation_level": 15000})
    for (name,) in names:
        picture(tmp_path / f"PNG/{name}.PNG", 1024, chart=np.s_[10:20, 40:70])
    samples = datasets.load(tmp_path)
    assert [s.camera for s in samples] == ["Cam", "Cam"]
    assert_grey_world_finds_the_light(samples[1])


def test_intel_tau_and_ffcc(tmp_path):
    picture(tmp_path / "tau/Canon_5DSR/field_1_cameras/C_5DSR_field_007.tiff")
    text(tmp_path / "tau/Canon_5DSR/field_1_cameras/C_5DSR_field_007.wp", "0.5\t1\t0.7\n")
    text(tmp_path / "tau/splits/Intel-TAU_v3_filelist_subset04.txt", "y:\\Intel-TAU_v3\\x\\C_5DSR_field_7.plain16\n")
    picture(tmp_path / "ffcc/000001.png")
    text(tmp_path / "ffcc/000001.txt", "0.5\n1\n0.7\n")
    text(tmp_path / "ffcc/cvfolds.txt", "4\n")
    for (sample,) in map(datasets.load, (tmp_path / "tau", tmp_path / "ffcc")):
        assert sample.fold == "4" and uncast.angular_error(sample.truth, LIGHT) < 1e-6
        assert_grey_world_finds_the_light(sample)


@pytest.mark.parametrize("form", ["half size", "shares", "maps", "maps and shares"])
def test_lsmi_leaves_out_unknown_pixels(tmp_path, form):
    place = {"NumOfLights": 2, "Light1": [0.5, 1, 0.7], "Light2": [0.9, 1, 0.3]}
    shares, lights = np.full((60, 80, 2), 0.5), np.full((60, 80, 3), [0.7, 1, 0.5])
    if form == "half size":
        image = tmp_path / "sony/Place3/Place3_12.tiff"
        picture(image, 128, chart=np.s_[10:20, 10:30])
        place["MCCCoord"] = {"mcc1": [[20, 20], [60, 20], [60, 40], [20, 40]]}
        shares[:2] = -1
    else:
        image = tmp_path / "sony_512/val/Place3_12.tiff"
        picture(image)
        shares[:2], lights[:2] = 0, 1
    if form == "maps and shares":  # Resizing blends the filler into the row beside it.
        shares[1], lights[1] = 0.25, [0.85, 1, 0.75]
    if form != "maps":
        np.save(image.with_suffix(".npy"), shares)
    if "maps" in form:
        np.save(image.with_name("Place3_12_illum.npy"), lights)
    text(image.parents[1] / "meta.json", json.dumps({"Place3": place}))
    text(image.parents[1] / "split.json", json.dumps({"two_illum_val": ["Place3"]}))
    (sample,) = datasets.load(tmp_path)
    truth = sample.light()
    assert (sample.fold, sample.camera, sample.scene) == ("val", "sony", "Place3")
    assert not truth.weights[:2].any() and truth.weights[2:].all()
    assert uncast.angular_error(uncast.Illuminant([0.7, 1, 0.5]), truth) < 1e-3
    assert_grey_world_finds_the_light(sample)


def test_mimo_folds_keep_scenes_together(shared):
    samples = datasets.load(shared / "data/mimo")
    assert len(samples) == 78 and len({(s.scene, s.fold) for s in samples}) == len({s.scene for s in samples}) == 30
