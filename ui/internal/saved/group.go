package saved

import "fabscope/engine"

func groupColumns(*row, engine.Point) {}
