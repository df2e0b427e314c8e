"""Settings of the models of baskets and of customers."""

from pydantic import PositiveFloat, PositiveInt

from prag_ray.data.config import Config


class BasketsConfig(Config):
    items: PositiveInt = 5000
    ridge: PositiveFloat = 0.4
    slates: PositiveInt = 20_000
    trees: PositiveInt = 200
