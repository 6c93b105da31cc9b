"""Gives a model metadata, and the files that go with it."""

import io
import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from modelkit import serialize
from modelkit.writer import pack
from tests.support.commands import output_of
from tests.support.data import ROOT
from tests.validation.stock import unpack


def with_raw_metadata(graph, content):
    model = unpack(serialize(graph))
    model.buffers.append(schema.BufferT(data=np.frombuffer(content, np.uint8)))
    model.metadata = [schema.MetadataT(name="TFLITE_METADATA", buffer=len(model.buffers) - 1)]
    return pack(model)


def described(graph, inputs=(), outputs=(), files=None):
    """`inputs` and `outputs` are tables of metadata.fbs, which the public models prove."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "metadata.json")
        source.write_text(json.dumps({"subgraphs": [{"inputs": inputs, "outputs": outputs}]}))
        output_of("flatc", "--binary", "-o", folder, ROOT / "src/media/metadata.fbs", source)
        stream = io.BytesIO(with_raw_metadata(graph, source.with_suffix(".bin").read_bytes()))
    with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
        for name, text in (files or {}).items():
            archive.writestr(name, text)
    return stream.getvalue()


def content(kind, /, **properties):
    return {"content": {"properties_type": kind, "properties": properties}}


def step(kind, **fields):
    return {"processing": [{"step_type": kind, "step": fields}]}


def labelled(name):
    return {"files": [{"name": name, "kind": "AxisLabels"}]}
