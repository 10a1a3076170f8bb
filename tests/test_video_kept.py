"""What a clip holds is kept, or named."""

import json
import re

import av
import pytest
from clips import corrected, decoded, made, other_packets, tool
from conftest import SHARED

from uncast.io.containers import movie
from uncast.io.metadata import signatures
from uncast.io.registry import VIDEO_SUFFIXES

CLIPS = [
    str(path.relative_to(SHARED)) for folder in ("files", "faults") for path in sorted(SHARED.glob(f"{folder}/**/*"))
]
CLIPS = [name for name in CLIPS if name.lower().endswith(VIDEO_SUFFIXES)] or ["missing"]
EXPECTED_CHANGES = re.compile(
    "|".join(
        [
            r"System:|SourceFile|filename",
            r"size$|Size$|[Bb]it_?[rR]ate|DataRate|BytesPerSec|MediaData|Offset|SeekPosition|CRC",  # Of the bytes
            r"has_b_frames|refs|level|profile|[aA]v[1c]C|hvcC|AVCConf|CodecPrivate|edts|Sample(Table|Sizes|s$|ToChunk)|CompositionTime",
            r"(?i:encoder|brand|minor_?version|vendor_?id)|MuxingApp|WritingApp|UID",  # Of the old writer
            r"chroma_location|0x15b0",  # Matroska's note of where VP9's chroma lies, which VP9 cannot state
        ]
    )
)
H264 = "-pix_fmt yuv420p"


def facts(path, exiftool):
    lines = tool("ffprobe", "-show_streams", "-show_format", "-show_chapters", "-count_packets", "-of", "flat", path)
    probed = dict(line.split("=", 1) for line in lines.decode().splitlines())
    return {name: value for name, value in (probed | exiftool(path)).items() if not EXPECTED_CHANGES.search(name)}


@pytest.fixture
def quickly(monkeypatch):
    """The encoders' fastest settings, for real clips."""
    from uncast.video import codecs

    options, presets = codecs.options, {"libx264": "ultrafast", "libx265": "ultrafast", "libsvtav1": "12"}
    monkeypatch.setattr(
        codecs,
        "options",
        lambda name, *rest: options(name, *rest) | ({"preset": presets[name]} if name in presets else {}),
    )


@pytest.mark.parametrize("name", CLIPS)
@pytest.mark.usefixtures("quickly")
def test_nothing_goes_in_silence(shared, exiftool, tmp_path, name):
    source = shared / name
    output = tmp_path / source.name
    left_out = corrected(source, output)
    before, after = facts(source, exiftool), facts(output, exiftool)
    changed = {name: (value, after.get(name)) for name, value in before.items() if after.get(name) != value}
    if source.name == "size_change.mkv":
        assert "size" in left_out.pop()
        changed = {name: pair for name, pair in changed.items() if not re.search("(?i)width|height|aspect", name)}
    assert (changed, left_out) == ({}, [])
    assert other_packets(output) == other_packets(source)


def test_a_trimmed_clip_keeps_its_times_sound_index_first_and_trailer(tmp_path):
    whole = made(tmp_path / "whole.mp4", H264, "-g 50", seconds=3, sound=True)
    source = tmp_path / "a.mp4"
    tool("ffmpeg", "-ss", 0.5, "-i", whole, "-c", "copy", "-movflags", "faststart", "-timecode", "01:02:03:04", source)
    with source.open("ab") as file:
        file.write(b"a trailer that is no box")
    assert corrected(source, tmp_path / "b.mp4") == []
    data = (tmp_path / "b.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat") and data.endswith(b"a trailer that is no box")
    assert other_packets(tmp_path / "b.mp4") == other_packets(source)
    assert [frame.time for frame in decoded(tmp_path / "b.mp4")] == [frame.time for frame in decoded(source)]
    with av.open(tmp_path / "b.mp4") as file:
        places = [[p.pos for p in file.demux(stream) if p.size] for stream in file.streams[:2] if not file.seek(0)]
    assert places[0][0] < places[1][len(places[1]) // 2] < places[0][-1]


@pytest.mark.parametrize("name", ["b.mp4", "b.mov"])
def test_a_signature_is_dropped_and_named_and_xmp_stays(shared, exiftool, tmp_path, name):
    source = tmp_path / "a.mp4"
    source.write_bytes((shared / "faults/titled.mp4").read_bytes() + bytes(movie.Box(signatures.UUID, b"manifest")))
    assert corrected(source, tmp_path / name) == [signatures.LOST]
    assert (
        signatures.UUID not in (tmp_path / name).read_bytes() and exiftool(tmp_path / name)["XMP-dc:Title"] == "Garden"
    )


def test_an_avi_keeps_its_date(exiftool, tmp_path):
    data = bytearray(made(tmp_path / "a.avi", "-c:v mjpeg -c:a pcm_s16le", sound=True).read_bytes())
    date = b"Mon Mar 10 15:04:43 2008\n\0"
    at = data.index(b"JUNK")  # The picture's room for an index, inside the header.
    end = at + 8 + int.from_bytes(data[at + 4 : at + 8], "little")
    stream_list = data.index(b"strl") - 4
    data[stream_list : stream_list + 4] = (at - stream_list - 4).to_bytes(4, "little")
    chunk = b"IDIT" + len(date).to_bytes(4, "little") + date
    data[at : at + len(chunk) + 8] = chunk + b"JUNK" + (end - at - len(chunk) - 8).to_bytes(4, "little")
    (tmp_path / "a.avi").write_bytes(data)
    assert corrected(tmp_path / "a.avi", tmp_path / "b.avi") == []
    assert exiftool(tmp_path / "b.avi")["RIFF:DateTimeOriginal"] == "2008:03:10 15:04:43"
    assert other_packets(tmp_path / "b.avi") == other_packets(tmp_path / "a.avi")
    corrected(tmp_path / "a.avi", tmp_path / "b.mkv")
    with av.open(tmp_path / "b.mkv") as file:
        assert file.metadata["creation_time"].startswith("2008-03-10")


def test_a_camcorder_keeps_its_sound_and_date(exiftool, tmp_path):
    message = "17ee8c60-f84d-11d9-8cd6-0800200c9a66+MDPM"
    source = made(
        tmp_path / "a.m2ts", H264, f"-c:v libx264 -bsf:v h264_metadata=sei_user_data={message} -c:a ac3", sound=True
    )
    assert corrected(source, tmp_path / "b.MTS") == []
    assert b"MDPM" in (tmp_path / "b.MTS").read_bytes() and exiftool(tmp_path / "b.MTS")["File:FileType"] == "M2TS"
    assert other_packets(tmp_path / "b.MTS") == other_packets(source)


@pytest.mark.parametrize("name", ["b.mp4", "b.mkv"])
def test_a_transport_stream_starts_at_once_in_another_container(tmp_path, name):
    source = made(tmp_path / "a.mts", H264, "-f mpegts -c:v libx264 -c:a aac", sound=True)
    assert corrected(source, tmp_path / name) == []
    with av.open(tmp_path / name) as file:
        assert file.start_time < 30_000 and sum(frame.samples for frame in file.decode(audio=0)) >= 0.4 * 48_000
    assert decoded(source)[0].time > 1 and decoded(tmp_path / name)[0].time < 0.03


def test_matroska_keeps_subtitles_chapters_attachments_and_projection(shared, photo, tmp_path):
    (tmp_path / "a.srt").write_text("1\n00:00:00,000 --> 00:00:00,300\nHello\n")
    (tmp_path / "tags").write_text(";FFMETADATA1\ntitle=Été\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=400\ntitle=One\n")
    inputs = ["-i", shared / "faults/spherical.mp4", "-i", tmp_path / "a.srt", "-i", tmp_path / "tags"]
    attached = ["-attach", tmp_path / "a.srt", "-attach", photo]
    attached += ["-metadata:s:t:0", "mimetype=text/plain", "-metadata:s:t:1", "mimetype=image/jpeg"]
    tool("ffmpeg", *inputs, *attached, "-map_metadata", 2, "-c", "copy", tmp_path / "a.mkv")
    assert corrected(tmp_path / "a.mkv", tmp_path / "b.mkv") == []
    seen = tool("ffprobe", "-show_streams", "-show_chapters", "-show_format", "-of", "json", tmp_path / "b.mkv")
    assert all(word in seen.decode() for word in ("equirectangular", "Été", "One", "a.srt", "photo.jpg"))
    assert len(json.loads(seen)["streams"]) == 4
    assert other_packets(tmp_path / "b.mkv") == other_packets(tmp_path / "a.mkv")


@pytest.mark.parametrize(
    ("name", "suffix", "lost"),
    [
        ("titled.mp4", ".mkv", ["XMP"]),
        ("apac.mov", ".mp4", ["audio track 2"]),
        ("cover.mp4", ".mkv", []),
        ("cover.mp4", ".mts", ["cover art"]),
        ("spherical.mp4", ".mkv", []),
        ("spherical.mp4", ".avi", ["the spherical data"]),
        ("avchd.MTS", ".mp4", []),
    ],
)
def test_another_container_names_what_it_cannot_hold(shared, tmp_path, name, suffix, lost):
    assert corrected(shared / "faults" / name, tmp_path / f"a{suffix}") == lost
    assert len(decoded(tmp_path / f"a{suffix}")) == len(decoded(shared / "faults" / name))


def test_a_fragmented_clip_keeps_its_title_where_players_look(exiftool, tmp_path):
    source = made(tmp_path / "a.mp4", H264, "-movflags frag_keyframe+empty_moov -metadata title=Garden")
    assert corrected(source, tmp_path / "b.mp4") == []
    assert exiftool(tmp_path / "b.mp4")["ItemList:Title"] == "Garden"
