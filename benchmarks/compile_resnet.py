"""Compiles mindcv's ResNet-50 in graph mode, and has MindSpore print the time of each stage."""

import mindcv
import mindspore as ms
import numpy as np
from mindspore.graph._parse import compile_config

compile_config.COMPILE_PROFILE = 1
ms.set_context(mode=ms.GRAPH_MODE)
network = mindcv.create_model("resnet50").set_train(False)
network.compile(ms.Tensor(np.zeros((1, 3, 224, 224), np.float32)))
