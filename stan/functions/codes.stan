// Names for the codes that arrive as data. A test holds them to those in codes.py.

int FAMILY_NORMAL() { return 1; }
int FAMILY_STUDENT() { return 2; }
int FAMILY_SHIFTED_LOGNORMAL() { return 3; }
int FAMILY_BINOMIAL() { return 4; }
int FAMILY_POISSON() { return 5; }
int FAMILY_NEGBINOMIAL() { return 6; }
int FAMILY_CUMULATIVE() { return 7; }
int FAMILY_SRATIO() { return 8; }
int FAMILY_CRATIO() { return 9; }
int FAMILY_ACAT() { return 10; }

int LINK_IDENTITY() { return 1; }
int LINK_LOG() { return 2; }
int LINK_LOGIT() { return 3; }
int LINK_PROBIT() { return 4; }
int LINK_CLOGLOG() { return 5; }

int PRIOR_FLAT() { return 1; }
int PRIOR_NORMAL() { return 2; }
int PRIOR_STUDENT_T() { return 3; }
int PRIOR_CAUCHY() { return 4; }
int PRIOR_LOGISTIC() { return 5; }
int PRIOR_UNIFORM() { return 6; }
int PRIOR_EXPONENTIAL() { return 7; }
int PRIOR_GAMMA() { return 8; }
int PRIOR_INV_GAMMA() { return 9; }
int PRIOR_LOGNORMAL() { return 10; }
int PRIOR_BETA() { return 11; }
