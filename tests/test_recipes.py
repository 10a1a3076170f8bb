import pytest

import uncast
from uncast.training import recipe


@pytest.mark.parametrize("name", recipe.names())
def test_built_in_recipes_have_no_idle_settings(name, recwarn):
    assert recipe.load(name).batch >= 16 and not recwarn


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("fc4:stages=picture", "stages does nothing with network=fc4"),
        ("raw:backbone=resnet18", "backbone does nothing with network=cascade"),
        ("googlenet:smallest=0.3", "smallest does nothing with views=shifted"),
        ("photo:darkness=0.5", "darkness does nothing with simulate=photo"),
        ("raw:epochs=3", "epochs does nothing with steps="),
        ("raw:mixed=3", "mixed must be from 0 to 1"),
        ("fc4:rat=1", "did you mean rate"),
    ],
)
def test_a_setting_that_does_nothing_is_an_error(name, message):
    with pytest.raises(uncast.UncastError, match=message):
        recipe.load(name)


def test_a_file_of_format_1_still_opens_with_one(tmp_path):
    path, text = tmp_path / "r.toml", 'base = "fc4"\nrate = 1e-5\nmembers = 2\n'
    path.write_text(f"\ufeffformat = 1\n{text}")
    with pytest.warns(UserWarning, match="members does nothing"):
        settings = recipe.load(f"{path}:batch=8")
    assert (settings.network, settings.rate, settings.batch) == ("fc4", 1e-5, 8)
    path.write_text(f"format = 2\n{text}")
    with pytest.raises(uncast.UncastError, match=r"r\.toml: members does nothing"):
        recipe.load(str(path))
