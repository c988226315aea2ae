# The paper's design experiment at a reduced size: 12 x 8, with the tuned recipe at 100,000 steps.
name: paired-downstepper
tasks: DownStepper-v0
seeds: [0, 1, 2, 3, 4]
population: 12
generations: 8
recipe: tuned
ppo_steps: 100000
arms:
  reward:
  nsga2:
thresholds:
  band: 0.05
  win_share: 0.8
  noninferiority_margin: 0.05
