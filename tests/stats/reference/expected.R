# Prints expected.json for the files that tests/stats_support.py wrote to the folder given.
packages <- c("survival", "prodlim", "pROC", "riskRegression", "Hmisc", "jsonlite")
for (name in packages) suppressMessages(library(name, character.only = TRUE))

HORIZON <- 60.5
THRESHOLDS <- c(0.1, 0.2, 0.4)
SIDES <- c(model = "p_model", baseline = "p_baseline")

read <- function(kind) read.csv(file.path(commandArgs(TRUE)[1], paste0(kind, ".csv")))
estimate <- function(value, se) list(estimate = unname(value), se = unname(se))
difference <- function(value, se) c(estimate(value, se), p = unname(2 * pnorm(-abs(value / se))))
coefficient <- function(fit, i) estimate(coef(fit)[i], sqrt(vcov(fit)[i, i]))
net_benefit <- function(share, risk, threshold) share * (risk - threshold) / (1 - threshold)

# A binary outcome

roc_of <- function(y, p) roc(controls = p[y == 0], cases = p[y == 1], direction = "<")

binary_metrics <- function(y, p) {
  logistic <- function(formula) glm(formula, family = binomial, epsilon = 1e-13)
  curve <- roc_of(y, p)
  list(
    auroc = estimate(as.numeric(auc(curve)), sqrt(pROC::var(curve))),
    brier = mean((y - p)^2),
    scaled_brier = 1 - sum((y - p)^2) / sum((y - mean(y))^2),
    oe_ratio = mean(y) / mean(p),
    calibration_intercept = coefficient(logistic(y ~ offset(qlogis(p))), 1),
    calibration_slope = coefficient(logistic(y ~ qlogis(p)), 2)
  )
}

binary_threshold <- function(threshold, y, p) {
  cells <- coords(roc_of(y, p), threshold, ret = c(
    "tp", "fp", "tn", "fn", "sensitivity", "specificity", "ppv", "npv"
  ))
  c(threshold = threshold, as.list(cells),
    net_benefit = net_benefit(mean(p >= threshold), cells$ppv, threshold),
    net_benefit_treat_all = net_benefit(1, mean(y), threshold))
}

binary_results <- function(d) {
  sides <- lapply(SIDES, function(column) {
    p <- d[[column]]
    decile <- cut(p, unique(quantile(p, 0:10 / 10)), include.lowest = TRUE)
    c(binary_metrics(d$y, p), list(
      average_precision = mean(sapply(p[d$y == 1], function(risk) mean(d$y[p >= risk]))),
      ece_quantile_edges = sum(abs(rowsum(d$y - p, decile))) / nrow(d),
      by_group = lapply(split(d, d$group), function(g) binary_metrics(g$y, g[[column]])),
      thresholds = lapply(THRESHOLDS, binary_threshold, d$y, p)
    ))
  })
  delong <- roc.test(roc_of(d$y, d$p_model), roc_of(d$y, d$p_baseline), paired = TRUE)
  gain <- -diff(delong$estimate)
  moved <- improveProb(d$p_baseline, d$p_model, d$y)
  c(n = nrow(d), sides, list(model_vs_baseline = list(
    auroc_difference = difference(gain, gain / delong$statistic),
    continuous_nri = estimate(moved$nri, moved$se.nri),
    nri_events = moved$nri.ev,
    nri_nonevents = moved$nri.ne,
    idi = estimate(moved$idi, moved$se.idi)
  )))
}

# A time to event, with or without a competing event

incidence <- function(d) {
  fit <- prodlim(Hist(time, event) ~ 1, d)
  if (max(d$event) == 2) unlist(predict(fit, times = HORIZON, cause = 1))[[1]]
  else 1 - predict(fit, times = HORIZON)
}

censored_results <- function(d) {
  scores <- Score(lapply(SIDES, function(column) d[[column]]), Hist(time, event) ~ 1, d,
                  times = HORIZON, cause = 1, summary = "ipa")
  sides <- sapply(names(SIDES), simplify = FALSE, function(side) {
    p <- d[[SIDES[side]]]
    area <- subset(as.data.frame(scores$AUC$score), model == side)
    brier <- subset(as.data.frame(scores$Brier$score), model == side)
    list(
      auc = estimate(area$AUC, area$se),
      brier = estimate(brier$Brier, brier$se),
      scaled_brier = brier$IPA,
      oe_ratio = incidence(d) / mean(p),
      thresholds = lapply(THRESHOLDS, function(t) list(
        threshold = t,
        net_benefit = net_benefit(mean(p >= t), incidence(d[p >= t, ]), t),
        net_benefit_treat_all = net_benefit(1, incidence(d), t)
      ))
    )
  })
  paired <- scores$AUC$contrasts
  c(horizon = HORIZON, sides,
    list(model_vs_baseline = list(auc_difference = difference(-paired$delta.AUC, paired$se))))
}

survival_results <- function(d) {
  results <- censored_results(d)
  c_index <- function(p, ...) {
    concordance(Surv(d$time, d$event) ~ p, reverse = TRUE, influence = 1, ...)
  }
  uno <- lapply(SIDES, function(column) c_index(d[[column]], ymax = HORIZON, timewt = "n/G2"))
  with_se <- function(fit) estimate(fit$concordance, sqrt(fit$var))
  for (side in names(SIDES)) {
    p <- d[[SIDES[side]]]
    by_horizon <- Surv(pmin(d$time, HORIZON), d$event & d$time <= HORIZON)
    results[[side]] <- c(results[[side]], list(
      harrell_c = with_se(c_index(p)),
      harrell_c_to_horizon = with_se(c_index(p, ymax = HORIZON)),
      uno_c_to_horizon = with_se(uno[[side]]),
      calibration_slope = coefficient(coxph(by_horizon ~ log(-log1p(-p))), 1)
    ))
  }
  results$model_vs_baseline$uno_c_difference <- difference(
    uno$model$concordance - uno$baseline$concordance,
    sqrt(sum((uno$model$dfbeta - uno$baseline$dfbeta)^2))
  )
  d$fifth <- cut(d$p_model, quantile(d$p_model, 0:5 / 5), labels = FALSE, include.lowest = TRUE)
  hazard_ratio <- function(fit, i) setNames(coefficient(fit, i), c("log_hr", "se"))
  by_fifth <- coxph(Surv(time, event) ~ factor(fifth), d)
  c(results, list(
    km_risk = incidence(d),
    km_se = summary(survfit(Surv(time, event) ~ 1, d), times = HORIZON)$std.err,
    quintiles = list(
      km_risk = unname(sapply(split(d, d$fifth), incidence)),
      per_step = hazard_ratio(coxph(Surv(time, event) ~ fifth, d), 1),
      versus_lowest = c(
        lapply(c(q2 = 1, q3 = 2, q4 = 3, q5 = 4), hazard_ratio, fit = by_fifth),
        list(schoenfeld = list(km = list(p = cox.zph(by_fifth)$table["GLOBAL", "p"])))
      )
    )
  ))
}

competing_results <- function(d) {
  c(censored_results(d), list(incidence = list(cause_1 = list(estimate = incidence(d)))))
}

versions <- sapply(c("base", packages), function(name) format(packageVersion(name)))
writeLines(toJSON(auto_unbox = TRUE, digits = I(10), pretty = TRUE, list(
  versions = as.list(versions),
  binary = binary_results(read("binary")),
  survival = survival_results(read("survival")),
  competing = competing_results(read("competing"))
)))
