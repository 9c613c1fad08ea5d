"""From a trained network to a model folder: ONNX graphs, the model card and the learning curves."""
