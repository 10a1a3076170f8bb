"""URLs as sources and destinations, against moto's S3 server on loopback."""

import json
import logging
import os
import threading
from types import SimpleNamespace

import boto3
import fsspec
import pytest
from distributed import LocalCluster
from dngs import dng, flat, mosaic
from moto.server import DomainDispatcherApplication, create_backend_app
from shoots import clip, room, save
from werkzeug.serving import make_server

from uncast.shoot.urls import redacted

KEY, SECRET = "DUMMYKEY", "dummy/se@cret"


@pytest.fixture(scope="module")
def server():
    """It lists three keys a page, notes each request, and refuses to store the keys in `refused`."""
    moto, state = DomainDispatcherApplication(create_backend_app), SimpleNamespace(requests=[], refused=set())

    def application(request, respond):
        state.requests.append(request)
        if request["REQUEST_METHOD"] == "PUT" and request["PATH_INFO"] in state.refused:
            respond("403 Forbidden", [])
            return [f"<Error><Code>AccessDenied</Code><Message>Denied to {KEY}</Message></Error>".encode()]
        return moto(request, respond)

    logging.getLogger("werkzeug").disabled = True
    http = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=http.serve_forever, daemon=True).start()
    state.address = f"http://127.0.0.1:{http.server_port}"
    environment = {
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    environment |= {"AWS_ENDPOINT_URL": state.address, "AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "127.0.0.1"}
    environment |= {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (environment | {"MOTO_S3_DEFAULT_MAX_KEYS": "3"}).items():
            patch.setenv(name, value)
        patch.setitem(fsspec.config.conf, "s3", {"endpoint_url": state.address})
        yield state
    http.shutdown()


@pytest.fixture
def bucket(server, photo):
    made = boto3.resource("s3", endpoint_url=server.address).create_bucket(Bucket=f"b{os.urandom(4).hex()}")
    for key in [*(f"in/{index}.jpg" for index in range(4)), "in/day 2/é#?.jpg"]:
        made.put_object(Key=key, Body=photo.read_bytes())
    made.put_object(Key="in/", Body=b"")
    server.requests.clear()
    return made


def contents(bucket, prefix):
    return {each.key.removeprefix(prefix): each.get()["Body"].read() for each in bucket.objects.filter(Prefix=prefix)}


def test_a_bucket_is_listed_in_pages_mirrored_and_resumed(run, server, bucket, photo, tmp_path):
    words = "correct", f"s3://{bucket.name}/in", "-o", f"s3://{bucket.name}/out"
    assert "5 corrected" in run(*words)[2]
    assert any("continuation-token" in request["QUERY_STRING"] for request in server.requests)
    run("correct", photo, "-o", tmp_path / "local.jpg")
    results = contents(bucket, "out/")
    assert results.pop(".uncast.jsonl") and "day 2/é#?.jpg" in results
    assert list(results.values()) == [(tmp_path / "local.jpg").read_bytes()] * 5
    bucket.put_object(Key="in/1.jpg", Body=save(tmp_path / "other.jpg", room("coffee")).read_bytes())
    bucket.put_object(Key="out/2.jpg", Body=b"retouched")
    server.requests.clear()
    errors = run(*words)[2]
    assert "3 skipped as already done, 1 failed" in errors and f"s3://{bucket.name}/out/2.jpg exists" in errors
    assert not any(r["REQUEST_METHOD"] == "GET" and r["PATH_INFO"].endswith("/0.jpg") for r in server.requests)
    after = contents(bucket, "out/")
    assert after["2.jpg"] == b"retouched" and after["1.jpg"] != results["1.jpg"]


def test_a_failed_write_keeps_the_old_result_and_no_secret_shows(run, server, bucket):
    root = f"s3://{KEY}:{SECRET}@{bucket.name}"
    words = "correct", f"{root}/in", "-o", f"{root}/out", "--consistent", "--report", f"{root}/out/review.html"
    said = run(*words)
    assert all(f"Credential={KEY}/" in request["HTTP_AUTHORIZATION"] for request in server.requests)
    earlier = contents(bucket, "out/")
    server.refused.add(f"/{bucket.name}/out/1.jpg")
    status, _, errors = failure = run(*words, "--warmth", 20)
    after = contents(bucket, "out/")
    assert status == 1 and f"s3://{bucket.name}/out/1.jpg: Denied" in errors and "4 corrected" in errors
    assert after.keys() == earlier.keys() and after["1.jpg"] == earlier["1.jpg"] and after["0.jpg"] != earlier["0.jpg"]
    server.refused.clear()
    assert "1 corrected, 0 left alone, 4 skipped" in run(*words, "--warmth", 20)[2]
    others = run("estimate", f"{root}/in", f"{root}/gone.jpg", "--csv"), run("estimate", "a", "--jobs", f"{root}/in")
    everything = ascii([said, failure, others, after[".uncast.jsonl"], after["review.html"]])
    assert KEY not in everything and "cret" not in everything.replace("base64", "").partition("data:image")[0]


def test_local_and_remote_go_together(run, bucket, photo, tmp_path):
    root = f"s3://{bucket.name}"
    assert "5 corrected" in run("correct", f"{root}/in/", "-o", tmp_path / "down")[2]
    assert "5 skipped" in run("correct", f"{root}/in", "-o", tmp_path / "down")[2]
    assert run("correct", photo, "-o", f"{root}/up/a.jpg")[0] == 0
    assert "1 skipped" in run("correct", photo, "-o", f"{root}/up/a.jpg")[2]
    assert contents(bucket, "up/") == {"a.jpg": (tmp_path / "down/0.jpg").read_bytes()}
    movie = clip(tmp_path / "a.mp4", (room("coffee"), 3))
    assert run("correct", movie, "-o", f"{root}/clips/", "--warmth", 20)[0] == 0
    assert json.loads(run("estimate", f"{root}/clips/a.mp4", "--json")[1])[0]["end"] == 0.12


def test_a_remote_sidecar_keeps_its_edits(run, bucket):
    bucket.put_object(Key="raw/a.dng", Body=dng(mosaic(flat())))
    bucket.put_object(Key="raw/a.dng.pp3", Body=b"[Exposure]\nCompensation=1.5\n")
    assert run("estimate", f"s3://{bucket.name}/raw", "--sidecar", "rawtherapee")[0] == 0
    text = contents(bucket, "raw/")["a.dng.pp3"]
    assert b"Compensation=1.5" in text and b"[White Balance]" in text


def test_an_original_is_not_overwritten_under_another_url(run, bucket, photo):
    original = photo.read_bytes()
    for source, output in ((f"s3://{bucket.name}/in/0.jpg", f"s3a://{bucket.name}/in/0.jpg"), (photo, photo.as_uri())):
        assert "is an input" in run("correct", source, "-o", output, "--overwrite")[2]
    assert contents(bucket, "in/")["0.jpg"] == photo.read_bytes() == original


def test_workers_need_no_shared_disk(run, bucket):
    loopback = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, scheduler_kwargs={"dashboard": False}, **loopback) as cluster:
        words = "correct", f"s3://{bucket.name}/in", "-o", f"s3://{bucket.name}/out"
        assert "5 corrected" in run(*words, "--cluster", cluster.scheduler_address)[2]
    assert "5 skipped" in run(*words)[2]


def test_a_file_system_with_renames_never_shows_half_a_file(run, photo, monkeypatch):
    memory = fsspec.filesystem("memory")
    folder = f"memory://{os.urandom(4).hex()}"
    assert run("correct", photo, "-o", f"{folder}/a.jpg")[0] == 0
    earlier = memory.cat(folder, recursive=True, on_error="omit")

    def fail_midway(self, local, remote):
        self.pipe_file(remote, b"half")
        raise OSError("the connection was lost")

    monkeypatch.setattr(type(memory), "put_file", fail_midway)
    assert "connection was lost" in run("correct", photo, "-o", f"{folder}/a.jpg", "--warmth", 9)[2]
    assert memory.cat(folder, recursive=True, on_error="omit") == earlier and len(earlier) == 1


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("nope://x/y", "not a kind of URL"),
        ("s3://", "names no bucket"),
        ("s3:/bucket/x", "has the form"),
        ("zip://a::s3://bucket/x", "has the form"),
        ("s3://no-such-bucket/x", "no such file, folder or bucket"),
    ],
)
def test_bad_urls_get_a_clear_error(run, server, photo, tmp_path, monkeypatch, url, words):
    monkeypatch.chdir(tmp_path)
    for source, output in ((url, "out"), (photo, url)):
        status, _, errors = run("correct", source, "-o", output)
        assert status != 0 and words in errors
    assert [path.name for path in tmp_path.iterdir()] == ["photo.jpg"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at sftp://ann:p@ss@host/a@2x.jpg: refused", "at sftp://host/a@2x.jpg: refused"),
        ("s3:/KEY:a/b+c@bucket/x", "s3:/bucket/x"),
        ("https://token@host:8080/a.jpg?Signature=abc&x=1", "https://host:8080/a.jpg"),
        ("http://host:8080/a@2x.jpg", "http://host:8080/a@2x.jpg"),
        ("s3://bucket/12:30/a@2x?.jpg", "s3://bucket/12:30/a@2x?.jpg"),
    ],
)
def test_only_secrets_are_taken_out_of_a_message(text, shown):
    assert redacted(text) == shown


def test_a_signed_web_address_is_read_and_its_signature_not_shown(run, server, bucket, tmp_path):
    def signed(key):
        return bucket.meta.client.generate_presigned_url("get_object", {"Bucket": bucket.name, "Key": key})

    status, text, errors = run("estimate", signed("in/0.jpg"), signed("in/gone.jpg"), "--json")
    assert [row["file"] for row in json.loads(text)] == [f"{server.address}/{bucket.name}/in/0.jpg"]
    assert status == 1 and "gone.jpg" in errors and "Signature" not in text + errors
    assert run("correct", signed("in/0.jpg"), "-o", f"{tmp_path}/out/")[0] == 0 and (tmp_path / "out/0.jpg").exists()
