# A search on competence alone for each of EvoGym's 32 tasks: 1,920 designs, and no training.
# `rcc train-best --experiment atlas --top 1` then trains each winner.
name: atlas
question: Which of EvoGym's tasks can a body do with no feedback at all?
tasks: [
  AreaMaximizer-v0, AreaMinimizer-v0, Balancer-v0, Balancer-v1, BeamSlider-v0, BeamToppler-v0, BidirectionalWalker-v0,
  BridgeWalker-v0, Carrier-v0, Carrier-v1, Catcher-v0, CaveCrawler-v0, Climber-v0, Climber-v1, Climber-v2,
  DownStepper-v0, Flipper-v0, GapJumper-v0, HeightMaximizer-v0, Hurdler-v0, Jumper-v0, Lifter-v0,
  ObstacleTraverser-v0, ObstacleTraverser-v1, PlatformJumper-v0, Pusher-v0, Pusher-v1, Thrower-v0, Traverser-v0,
  UpStepper-v0, Walker-v0, WingspanMazimizer-v0
]
seeds: 0
ppo_steps: 0
arms:
  competence:
