world: ditches.json
like: ObstacleTraverser-v1
start: [1, 3]
horizon: 600
