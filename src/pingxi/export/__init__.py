"""From a trained model to an int8 ONNX graph. Needs the ``train`` extra."""
