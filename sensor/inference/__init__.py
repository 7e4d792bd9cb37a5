"""Model cards, their weights, and ONNX sessions."""
