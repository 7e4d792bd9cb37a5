"""ONNX graphs written from hub weights, without PyTorch."""
