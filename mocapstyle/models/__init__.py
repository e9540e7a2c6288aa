"""The ResNet-50, its weights and the choice of device."""
