"""A network inside a player file: its shapes as text, and its weights compressed."""

import base64
import zlib
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from evoplay.errors import EvoplayError
from evoplay.settings import Settings
from othello_gp.networks.network import (
    MAX_LOOKUPS,
    Network,
    White,
    checked_size,
    read_shape,
    shape_text,
)


class StoredNetwork(Settings):
    images: Annotated[list[str], Field(max_length=MAX_LOOKUPS)]
    """For each table, its images, separated by spaces."""
    counts_discs: bool = False
    phases: int
    white: White = "exchange"
    unit: Annotated[float, Field(gt=0)]
    bytes_each: Literal[2, 8]
    weights: str
    """Base64 of zlib. To compress well, each weight is stored as its difference from the previous
    phase's, in zigzag encoding. All the lowest bytes come first, then the next."""

    @classmethod
    def of(cls, network: Network, white: White) -> Self:
        """For a network with whole weights."""
        width = network.weights.itemsize
        steps = network.weights.copy()
        steps[1:] -= network.weights[:-1]
        zigzag = (steps << 1 ^ steps >> 8 * width - 1).astype(f"<u{width}")
        planes = zigzag.view(np.uint8).reshape(-1, width).T.tobytes()
        packer = zlib.compressobj(memLevel=5, strategy=zlib.Z_RLE)  # Most bytes are zeros.
        return cls.read(
            {
                "images": [" ".join(map(shape_text, each)) for each in network.images],
                "counts_discs": network.counts_discs,
                "phases": len(network.weights),
                "white": white,
                "unit": network.unit,
                "bytes_each": width,
                "weights": base64.b64encode(packer.compress(planes) + packer.flush()).decode(),
            }
        )

    def network(self) -> Network:
        images = tuple(
            tuple(map(read_shape, each.split(maxsplit=MAX_LOOKUPS))) for each in self.images
        )
        size, width = checked_size(images, self.phases, self.counts_discs), self.bytes_each
        planes = np.frombuffer(self._inflated(self.phases * size * width), np.uint8)
        weights = np.empty((self.phases, size), f"i{width}")
        for phase, row in enumerate(weights):  # One at a time, to stay within the cache.
            zigzag = np.zeros(size, f"u{width}")
            for plane in planes.reshape(width, self.phases, size)[::-1, phase]:
                zigzag = zigzag << 8 | plane
            row[:] = zigzag >> 1 ^ -(zigzag & 1)
            if phase:
                row += weights[phase - 1]
        return Network(images, weights, self.unit, self.counts_discs)

    def _inflated(self, size: int) -> bytes:
        unpacker = zlib.decompressobj()
        try:
            data = unpacker.decompress(base64.b64decode(self.weights), size + 1)
        except (ValueError, zlib.error):
            raise EvoplayError("its weights are damaged") from None
        if len(data) != size or not unpacker.eof:
            raise EvoplayError("its weights are damaged, or do not fit its shapes and phases")
        return data
