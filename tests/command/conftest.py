from tests.validation.conftest import device, litejet

__all__ = ["device", "litejet"]
