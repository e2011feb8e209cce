import { SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';
