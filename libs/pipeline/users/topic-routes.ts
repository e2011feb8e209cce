import { z } from 'zod';
import { keyParams, pageOf, pageQuery, shortText, utcInstant } from '#libs/platform/contracts/primitives';
import { defineRoute } from '#libs/platform/contracts/route';
import { changeManyMembers, changeMembers, lookUpMembers, memberRemoval } from './membership-schemas.js';

const member = z
  .object({ topic: z.string(), userId: z.string(), joinedAt: utcInstant })
  .meta({ id: 'TopicMember' });
export type TopicMember = z.infer<typeof member>;

const membership = {
  path: '/v1/topics/{key}/members/{userId}',
  params: z.object({ key: shortText, userId: shortText }),
} as const;
const page = z.strictObject(pageQuery);

export const topicRoutes = {
  addTopicMembers: defineRoute({
    ...changeManyMembers,
    path: '/v1/topics/{key}/members/batch',
    summary: 'Add many users to a topic',
    params: keyParams,
    response: member,
  }),
  removeTopicMembers: defineRoute({
    ...changeManyMembers,
    path: '/v1/topics/{key}/members/batch-delete',
    summary: 'Take many users out of a topic',
    params: keyParams,
    response: memberRemoval,
  }),
  putTopicMember: defineRoute({
    ...changeMembers,
    ...membership,
    method: 'PUT',
    summary: 'Add a user to a topic; an unknown id creates a bare user',
    body: z.strictObject({}),
    response: member,
  }),
  getTopicMember: defineRoute({
    ...lookUpMembers,
    ...membership,
    summary: 'Get a membership',
    response: member,
  }),
  deleteTopicMember: defineRoute({
    ...changeMembers,
    ...membership,
    method: 'DELETE',
    summary: 'Take a user out of a topic',
  }),
  listTopicMembers: defineRoute({
    ...lookUpMembers,
    path: '/v1/topics/{key}/members',
    summary: "List a topic's members in id order",
    params: keyParams,
    query: page,
    response: pageOf(member),
  }),
  listTopics: defineRoute({
    ...lookUpMembers,
    path: '/v1/topics',
    summary: 'List the topics that have members, in key order',
    query: page,
    response: pageOf(z.object({ key: z.string() })),
  }),
  getTopic: defineRoute({
    ...lookUpMembers,
    path: '/v1/topics/{key}',
    summary: "Count a topic's members",
    params: keyParams,
    response: z.object({ key: z.string(), members: z.int() }),
  }),
  deleteTopic: defineRoute({
    ...changeMembers,
    method: 'DELETE',
    path: '/v1/topics/{key}',
    summary: 'Take every member out of a topic',
    params: keyParams,
  }),
  listUserTopics: defineRoute({
    ...lookUpMembers,
    path: '/v1/users/{id}/topics',
    summary: "List a user's topics in key order",
    params: z.object({ id: shortText }),
    query: page,
    response: pageOf(member),
  }),
};
