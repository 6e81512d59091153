"""A caret script on the Pima data: partition, repeated cross-validation and a confusion matrix.

`pytest --r-record` on this file records it again.
"""

import rparity as rp
from rparity.testing import assert_matches_r

SCRIPT = """
    suppressMessages(library(caret))
    pima <- rbind(MASS::Pima.tr, MASS::Pima.te)
    set.seed(107)
    rows <- createDataPartition(pima$type, p = 0.75, list = FALSE)
    training <- pima[rows, ]
    testing <- pima[-rows, ]
    control <- trainControl(
      method = "repeatedcv", number = 10, repeats = 3,
      classProbs = TRUE, summaryFunction = twoClassSummary
    )
    logistic <- train(type ~ ., training, method = "glm", metric = "ROC", trControl = control)
    net <- train(
      type ~ ., training, method = "glmnet", metric = "ROC", trControl = control,
      preProcess = c("center", "scale"), tuneLength = 4
    )
    confusion <- confusionMatrix(predict(net, testing), testing$type, positive = "Yes")
    list(
      numbers = list(
        rows = as.vector(rows) - 1L, logistic = logistic$results, resample = logistic$resample,
        coefficients = coef(logistic$finalModel), net = net$results, best = as.list(net$bestTune),
        net_coefficients = coef(net$finalModel, net$bestTune$lambda)[, 1],
        probabilities = predict(net, testing, type = "prob")$Yes,
        overall = confusion$overall, by_class = confusion$byClass, next_draw = runif(1)
      ),
      printed = lapply(list(logistic, net, confusion), capture.output)
    )
"""


def test_diabetes_by_glm_and_glmnet(r_reference):
    pima, want = r_reference("rbind(MASS::Pima.tr, MASS::Pima.te)"), r_reference(SCRIPT)
    caret = rp.caret
    rp.set_seed(107)
    rows = caret.create_data_partition(pima["type"], p=0.75, list=False)
    training, testing = pima.iloc[rows], pima.drop(pima.index[rows])
    control = caret.train_control(
        method="repeatedcv",
        number=10,
        repeats=3,
        class_probs=True,
        summary_function=caret.two_class_summary,
    )
    logistic = caret.train("type ~ .", training, method="glm", metric="ROC", tr_control=control)
    net = caret.train(
        "type ~ .",
        training,
        method="glmnet",
        metric="ROC",
        tr_control=control,
        pre_process=["center", "scale"],
        tune_length=4,
    )
    confusion = caret.confusion_matrix(net.predict(testing), testing["type"], positive="Yes")
    got = {
        "rows": rows,
        "logistic": logistic.results,
        "resample": logistic.resample,
        "coefficients": logistic.final_model.coefficients,
        "net": net.results,
        "best": net.best_tune,
        "net_coefficients": net.final_model.coefficients(),
        "probabilities": net.predict(testing, type="prob")["Yes"].to_numpy(),
        "overall": confusion.overall,
        "by_class": confusion.by_class,
        "next_draw": rp.runif(1)[0],
    }
    assert_matches_r(got, want["numbers"])
    for result, lines in zip((logistic, net, confusion), want["printed"], strict=True):
        assert str(result) == "\n".join(line.rstrip() for line in lines).rstrip()
