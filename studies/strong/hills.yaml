world: hills.json
like: Carrier-v0
