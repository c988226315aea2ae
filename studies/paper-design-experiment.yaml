# The paper's design experiment: five paired searches, 1,680 designs.
name: paper-design-experiment
tasks: DownStepper-v0
seeds: [0, 1, 2, 3, 4]
population: 24
generations: 12
recipe: baseline
arms:
  reward:
  nsga2:
thresholds:
  band: 0.05
  win_share: 0.8
  noninferiority_margin: 0.05
