from sensor.outputs.trial_message import send_test

__all__ = ["send_test"]
