# The roles that cluster.yaml names, as a CloudFormation template. See docs/cluster.md.
# The role that Ray makes for a head may not hand a role to its workers.
AWSTemplateFormatVersion: "2010-09-09"
Parameters:
  Bucket:
    Type: String
    Description: The bucket of the inputs and the workspace.

Resources:
  Data:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles: [{Ref: Head}, {Ref: Worker}]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucket
            Resource: {Fn::Sub: "arn:aws:s3:::${Bucket}"}
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
            Resource: {Fn::Sub: "arn:aws:s3:::${Bucket}/*"}

  Worker:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}
  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      InstanceProfileName: prag-ray-worker
      Roles: [{Ref: Worker}]

  Head:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}
      ManagedPolicyArns: ["arn:aws:iam::aws:policy/AmazonEC2FullAccess"]  # as Ray's own has
      Policies:
        - PolicyName: start-workers
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "iam:PassRole", Resource: {Fn::GetAtt: [Worker, Arn]}}
  HeadProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      InstanceProfileName: prag-ray-head
      Roles: [{Ref: Head}]
