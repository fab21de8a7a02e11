"""ResNet-50 and a transformer encoder, with random weights, as exporters write them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy
import onnx

OPSET = 17


class Builder:
    """Gathers one graph. Each method returns the name of the tensor that it makes."""

    def __init__(self) -> None:
        self.random = numpy.random.default_rng(1)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(
            onnx.helper.make_node(operator, inputs, [f"{name}_output"], name, **attributes))
        return f"{name}_output"

    def constant(self, values: Any, dtype: str = "float32") -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(numpy.array(values, dtype), name))
        return name

    def normal(self, shape: Sequence[int], deviation: float, mean: float = 0) -> str:
        return self.constant(self.random.normal(mean, deviation, shape))

    def model(self, name: str, argument: onnx.ValueInfoProto, result: str) -> onnx.ModelProto:
        output = onnx.helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None)
        graph = onnx.helper.make_graph(self.nodes, name, [argument], [output], self.constants)
        return onnx.helper.make_model_gen_version(
            graph, opset_imports=[onnx.helper.make_opsetid("", OPSET)])


def convolution(net: Builder, x: str, inputs: int, outputs: int, size: int, stride: int) -> str:
    """With its batch norm."""
    weights = net.normal([outputs, inputs, size, size], 1 / math.sqrt(inputs * size * size))
    x = net.node("Conv", x, weights, strides=[stride] * 2, pads=[size // 2] * 4)
    statistics = [net.normal([outputs], 0.1, mean) for mean in (1, 0, 0, 1)]
    return net.node("BatchNormalization", x, *statistics)


def bottleneck(net: Builder, x: str, inputs: int, width: int, stride: int) -> str:
    y = net.node("Relu", convolution(net, x, inputs, width, 1, 1))
    y = net.node("Relu", convolution(net, y, width, width, 3, stride))
    y = convolution(net, y, width, 4 * width, 1, 1)
    if inputs != 4 * width:
        x = convolution(net, x, inputs, 4 * width, 1, stride)
    return net.node("Relu", net.node("Add", y, x))


def resnet50() -> tuple[onnx.ModelProto, Any]:
    """The model, and an image for it."""
    net = Builder()
    x = net.node("Relu", convolution(net, "x", 3, 64, 7, 2))
    x = net.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    channels = 64
    for width, blocks in (64, 3), (128, 4), (256, 6), (512, 3):
        for block in range(blocks):
            x = bottleneck(net, x, channels, width, 2 if block == 0 and width > 64 else 1)
            channels = 4 * width
    x = net.node("Flatten", net.node("GlobalAveragePool", x))
    x = net.node("Gemm", x, net.normal([1000, channels], 0.02), net.normal([1000], 0.1), transB=1)
    shape = [1, 3, 224, 224]
    image = onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)
    return net.model("resnet50", image, x), net.random.normal(0, 1, shape).astype("float32")


LAYERS, WIDTH, HEADS, TOKENS, VOCABULARY = 4, 256, 4, 128, 1000


def linear(net: Builder, x: str, inputs: int, outputs: int) -> str:
    product = net.node("MatMul", x, net.normal([inputs, outputs], 1 / math.sqrt(inputs)))
    return net.node("Add", net.normal([outputs], 0.1), product)


def layer_norm(net: Builder, x: str) -> str:
    return net.node("LayerNormalization", x, net.normal([WIDTH], 0.1, 1), net.normal([WIDTH], 0.1))


def attention(net: Builder, x: str) -> str:
    def heads(order: list[int]) -> str:
        shape = net.constant([0, 0, HEADS, WIDTH // HEADS], "int64")
        split = net.node("Reshape", linear(net, x, WIDTH, WIDTH), shape)
        return net.node("Transpose", split, perm=order)

    scores = net.node("MatMul", heads([0, 2, 1, 3]), heads([0, 2, 3, 1]))
    scores = net.node("Div", scores, net.constant(math.sqrt(WIDTH // HEADS)))
    mixed = net.node("MatMul", net.node("Softmax", scores, axis=-1), heads([0, 2, 1, 3]))
    mixed = net.node("Transpose", mixed, perm=[0, 2, 1, 3])
    joined = net.node("Reshape", mixed, net.constant([0, 0, WIDTH], "int64"))
    return linear(net, joined, WIDTH, WIDTH)


def gelu(net: Builder, x: str) -> str:
    error = net.node("Erf", net.node("Div", x, net.constant(math.sqrt(2))))
    gated = net.node("Mul", x, net.node("Add", error, net.constant(1)))
    return net.node("Mul", gated, net.constant(0.5))


def encoder() -> tuple[onnx.ModelProto, Any]:
    """The model, in BERT's mould, and tokens for it."""
    net = Builder()
    x = net.node("Gather", net.normal([VOCABULARY, WIDTH], 1), "x")
    x = layer_norm(net, net.node("Add", x, net.normal([TOKENS, WIDTH], 1)))
    for _ in range(LAYERS):
        x = layer_norm(net, net.node("Add", attention(net, x), x))
        hidden = gelu(net, linear(net, x, WIDTH, 4 * WIDTH))
        x = layer_norm(net, net.node("Add", linear(net, hidden, 4 * WIDTH, WIDTH), x))
    tokens = onnx.helper.make_tensor_value_info("x", onnx.TensorProto.INT64, ["batch", TOKENS])
    return net.model("encoder", tokens, x), net.random.integers(0, VOCABULARY, [1, TOKENS])
