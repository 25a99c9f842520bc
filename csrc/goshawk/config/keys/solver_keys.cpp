// The keys of the optimiser, its schedule, the guard against divergence, and checkpoints.

#include "goshawk/config/keys/keys.h"

namespace goshawk::config {
namespace {

constexpr double kMaxIterations = std::numeric_limits<int>::max();

void declare_schedule(const Section& solver, ScheduleOptions& schedule, EpochOptions& epochs) {
  solver.add("BASE_LR", &schedule.base_lr, "0.001", "Learning rate after the warm-up").at_least(0);
  solver.add("MAX_ITER", &schedule.max_iter, "40000", "Number of iterations").at_least(1);
  solver
      .add(
          "STEPS", &schedule.steps, "(30000,)",
          "Iterations, or below 1 fractions of the run, after which the learning rate is multiplied by GAMMA")
      .between(0, kMaxIterations);
  solver.add("GAMMA", &schedule.gamma, "0.1", "Factor of each step").above(0);
  solver
      .add("WARMUP_ITERS", &schedule.warmup_iters, "500",
           "Length of the warm-up in iterations, or below 1 as a fraction of the run")
      .between(0, kMaxIterations);
  solver
      .add("WARMUP_FACTOR", &schedule.warmup_factor, "0.3333333333333333",
           "Fraction of BASE_LR at which the warm-up starts")
      .at_least(0);
  solver.add("WARMUP_METHOD", &schedule.warmup_method, "linear", "Shape of the warm-up")
      .one_of({"linear", "constant", "exponential"});
  solver
      .add("DECAY", &schedule.decay, "step",
           "How the learning rate falls: at STEPS, or smoothly to FINAL_LR_FACTOR")
      .one_of({"step", "cosine", "polynomial"});
  solver.add("POWER", &schedule.power, "0.9", "Exponent of the polynomial decay").above(0);
  solver
      .add("FINAL_LR_FACTOR", &schedule.final_factor, "0",
           "Fraction of BASE_LR at which a smooth decay ends")
      .between(0, 1);
  solver
      .add("EPOCHS", &epochs.total, "0",
           "Passes over the training images, in place of MAX_ITER; 0 is not set")
      .at_least(0);
  solver.add("STEP_EPOCHS", &epochs.steps, "()", "The same in place of STEPS").above(0);
  solver.add("WARMUP_EPOCHS", &epochs.warmup, "0", "The same in place of WARMUP_ITERS").at_least(0);
  solver
      .add("CHECKPOINT_EPOCHS", &epochs.checkpoint_period, "0",
           "The same in place of CHECKPOINT_PERIOD")
      .at_least(0);
}

void declare_optimizer(const Section& solver, OptimizerOptions& optimizer) {
  solver.add("OPTIMIZER", &optimizer.name, "SGD", "The optimiser").one_of({"SGD", "AdamW"});
  solver.add("MOMENTUM", &optimizer.momentum, "0.9", "SGD's momentum").at_least(0).below(1);
  solver.add("ADAM_BETAS", &optimizer.adam_betas, "(0.9, 0.999)", "Decay of AdamW's two averages")
      .at_least(0)
      .below(1)
      .of_length(2);
  solver.add("ADAM_EPSILON", &optimizer.adam_epsilon, "1e-8", "Added to AdamW's denominator")
      .above(0);
  solver
      .add("WEIGHT_DECAY", &optimizer.weight_decay, "0.0005", "Decay of all parameters but biases")
      .at_least(0);
  solver.add("WEIGHT_DECAY_BIAS", &optimizer.bias_weight_decay, "0", "Decay of biases").at_least(0);
  solver
      .add("BIAS_LR_FACTOR", &optimizer.bias_lr_factor, "2",
           "Factor on the learning rate of biases")
      .at_least(0);
  solver.add("DECAY_NORMS", &optimizer.decays_norms, "True",
             "WEIGHT_DECAY applies to the scales of norms too");
  solver.add(
      "LR_FACTORS", &optimizer.lr_factors, "{}",
      "Factors on the learning rate of the tensors whose names start so, as `{backbone: 0.1}`; the longest match counts");
  solver
      .add(
          "LAYER_DECAY", &optimizer.layer_decay, "1.0",
          "Factor on the learning rate for each block of a ViT, or stage of a ResNet, below the backbone's output")
      .above(0)
      .at_most(1);
  solver
      .add("CLIP_GRAD_NORM", &optimizer.max_gradient_norm, "0",
           "Clip the gradient norm to this; 0 never does")
      .at_least(0);
}

void declare_guard(const Section& guard, GuardOptions& o) {
  guard
      .add(
          "LOSS_FACTOR", &o.loss_factor, "20",
          "A loss has exploded above this many times the first loss, or 1 if that is more; 0 allows any finite loss")
      .at_least(0);
  guard
      .add("MAX_RETURNS", &o.max_rollbacks, "5",
           "Most rollbacks to the last snapshot or checkpoint")
      .between(0, 100);
  guard.add("RATE_DIVISOR", &o.lr_divisor, "4", "Divides the learning rate at each rollback")
      .at_least(1);
}

}  // namespace

void declare_solver_keys(const Section& solver, SolverOptions& o) {
  solver.add("IMS_PER_BATCH", &o.batch_size, "16", "Images of one iteration, over all ranks")
      .between(1, 65536);
  solver.add(
      "SCALE_WITH_BATCH", &o.scale_with_batch, "True",
      "Rescale an inherited learning rate and schedule when a later file or the command line changes IMS_PER_BATCH");
  solver
      .add("MICRO_BATCHES", &o.micro_batches, "1",
           "Micro-batches in which a batch is run, to save memory; their gradients are averaged")
      .at_least(1);
  solver.add("MIN_ITER", &o.least_iterations, "0", "The fewest iterations that FIT_TO_DATA chooses")
      .at_least(0);
  declare_schedule(solver, o.schedule, o.epochs);
  declare_optimizer(solver, o.optimizer);
  solver
      .add(
          "EMA_DECAY", &o.average_decay, "0",
          "Decay of a moving average of the weights, which is then what is validated and saved; 0 keeps none")
      .at_least(0)
      .below(1);
  solver.add("CHECKPOINT_PERIOD", &o.checkpoint_period, "2500", "Iterations between checkpoints")
      .at_least(1);
  solver
      .add("TEST_PERIOD", &o.test_period, "0",
           "Iterations between validations; 0 validates at each checkpoint")
      .at_least(0);
  solver
      .add("KEEP_CHECKPOINTS", &o.checkpoints_kept, "0",
           "Numbered checkpoints to keep, beside the best and the final; 0 keeps all")
      .at_least(0);
  solver
      .add(
          "EARLY_STOP_PATIENCE", &o.patience, "0",
          "Stop after this many validations without a better box AP, or an RPN's AR@100, or mIoU; 0 never does")
      .at_least(0);
  declare_guard(solver / "GUARD", o.guard);
}

}  // namespace goshawk::config
