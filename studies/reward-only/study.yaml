# Reward-only searches at the paper's full settings: 60 designs, 600,000 steps of the baseline recipe, C2 at 48 x 3.
name: reward-only
tasks: [Walker-v0, Carrier-v0, DownStepper-v0]
seeds: [0, 1]
population: 12
generations: 8
recipe: baseline
ppo_steps: 600000
family: C2
budget: 48
restarts: 3
arms:
  reward:
thresholds:
  band: 0.05
