from .prices import subtotal, calc_tax

__all__ = ["subtotal", "calc_tax"]
