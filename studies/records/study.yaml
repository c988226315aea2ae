# The preset strong on all 32 of EvoGym's tasks, at one seed that was fixed beforehand and had no part in tuning it.
# About eight core-hours. `python studies/records/publish.py` then writes the winners and their policies.
name: records
question: How near does one setting come to EvoGym's published rewards, and what can its winners do with no feedback?
tasks: [
  # The preset was tuned on these ten.
  UpStepper-v0, Climber-v0, Hurdler-v0, Thrower-v0, Balancer-v1, Pusher-v1, BeamSlider-v0, GapJumper-v0, Flipper-v0,
  AreaMaximizer-v0,
  ObstacleTraverser-v0, ObstacleTraverser-v1, PlatformJumper-v0, BeamToppler-v0, CaveCrawler-v0, Traverser-v0,
  Climber-v1, Climber-v2, Jumper-v0, Balancer-v0, AreaMinimizer-v0, WingspanMazimizer-v0, HeightMaximizer-v0,
  BidirectionalWalker-v0, Catcher-v0, Carrier-v0, Carrier-v1, Pusher-v0, DownStepper-v0, BridgeWalker-v0, Walker-v0,
]
seeds: [0]
preset: strong
total_steps: 2e7
family: [C2, C0]
measure_best: 1
arms:
  strong:
  strong-5x7: {tasks: Lifter-v0, shape: 5x7}
