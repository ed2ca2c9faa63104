"""The columns that calbc writes."""

import pyarrow as pa

_EXTENT = [("start", pa.int32()), ("end", pa.int32())]
_SPAN = [
    *_EXTENT,
    ("group", pa.string()),
    ("text", pa.string()),
    ("concepts", pa.list_(pa.string())),
    ("teams", pa.list_(pa.string())),
    ("votes", pa.list_(pa.int32())),
    ("confidence", pa.float64()),
    ("parts", pa.list_(pa.struct(_EXTENT))),
    ("decided_by", pa.string()),
    ("concept_confidence", pa.float64()),
    ("other_concepts", pa.list_(pa.struct([("concept", pa.string()), ("votes", pa.int32())]))),
]
SCHEMA = pa.schema(
    {
        "document": pa.string(),
        "text": pa.string(),
        "sections": pa.list_(pa.struct([*_EXTENT, ("label", pa.string())])),
        "sentences": pa.list_(pa.struct(_EXTENT)),
        "spans": pa.list_(pa.struct(_SPAN)),
    }
)
